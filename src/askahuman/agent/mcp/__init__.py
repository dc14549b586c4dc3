"""The MCP server: the three tools, on the official SDK."""
