"""From a URL to a parsed page, for the crawler, the auditor and the MCP server alike."""
