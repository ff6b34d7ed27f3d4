"""An agent's runtime state and permissions, kept across restarts."""
