"""Set up the coding agents' hooks and MCP, and check that their turns arrive."""
