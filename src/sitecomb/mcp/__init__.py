"""The MCP server.

    transports -> server -> tools, openchrome -> sitemaps, pages -> discover, PageLoader
    stdio, HTTP   the SDK                        URLs      pages and their cache

A `tool` takes its arguments and a `ToolCall`, and returns JSON. Text is cached as the site gave it.
On the way out it passes through `sanitize`, and is cut to fit the `budget`.

Only `transports` and `server` import the SDK, which worker processes therefore never load.
"""
