"""The resident process. It keeps the models loaded, and answers hooks, MCP and commands."""
