"""Adapters for agent frameworks. Each module has a `Remember`, and needs the extra of its name."""
