"""Thin layers over Memory: MCP, the Claude Code hook, HTTP and the explorer page."""
