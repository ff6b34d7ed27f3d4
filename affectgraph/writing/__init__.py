"""The write path: read an event, then apply it in one transaction under the user's lock."""
