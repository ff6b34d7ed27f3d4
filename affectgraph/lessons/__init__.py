"""Lessons: the standing rules and facts that a user has given."""
