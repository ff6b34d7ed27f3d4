"""The models and the patterns that interpret words: of events, lessons and queries."""
