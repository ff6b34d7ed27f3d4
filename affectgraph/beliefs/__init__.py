"""The gate between a language model and the store: its rules, the public view and the turn."""
