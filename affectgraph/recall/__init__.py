"""Reads: recall, precedents, and states with their causes."""
