"""The MCP server.

    transports -> server -> tools -> sitemaps, reader -> the engine
    stdio, HTTP   the SDK            URLs      pages

A tool takes its `arguments` and a `ToolCall`, and returns JSON that keeps within the `budget`. Only
`transports` and `server` know the SDK: `reading` and `relevance` are loaded by worker processes.
"""
