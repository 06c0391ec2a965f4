"""The operator's MCP servers. Nothing here is imported unless `REMEMBOT_MCP_CONFIG` is set."""
