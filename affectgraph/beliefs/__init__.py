"""Beliefs in the store, the public view, and the two-call turn."""
