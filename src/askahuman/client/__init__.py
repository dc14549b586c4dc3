"""What callers run: reach or start the agent, bridge MCP to it, ask. Standard library only."""
