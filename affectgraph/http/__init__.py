"""The HTTP server: its routes, tokens and metrics, and the explorer page."""
