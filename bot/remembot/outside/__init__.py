"""What lies beyond the bot: pages, web search and MCP servers. The agent decides when a call may go out."""
