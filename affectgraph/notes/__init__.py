"""Notes: a language model reflects on a conversation, and the gate decides what is believed."""
