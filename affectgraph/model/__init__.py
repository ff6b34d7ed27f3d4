"""Frozen records shared by every layer."""
