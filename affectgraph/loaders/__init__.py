"""Transcript formats: a file in, messages out. Nothing here knows of the graph."""
