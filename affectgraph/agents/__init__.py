"""Coding agents: their settings, the thin client that they run, and the resident behind it."""
