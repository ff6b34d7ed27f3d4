"""An agent's runtime state, and the journal that writes without waiting."""
