"""The Unix socket on which callers and commands reach the agent."""
