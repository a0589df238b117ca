"""The MCP server: thin, over the public API."""
