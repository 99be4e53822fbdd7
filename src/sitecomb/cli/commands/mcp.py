"""sitecomb mcp"""

from importlib.util import find_spec
from typing import Any

from sitecomb.cli.flags import build_options, command
from sitecomb.core.errors import OptionsError
from sitecomb.core.extras import install_line
from sitecomb.options.commands import McpOptions


@command(McpOptions)
def mcp(**flags: Any) -> None:
    """Serve the MCP tools, over stdio or HTTP."""
    options = build_options(McpOptions, flags)
    if not (find_spec("mcp") and find_spec("platformdirs")):
        raise OptionsError(f"the MCP server needs the mcp extra: {install_line('mcp')}")
    from sitecomb.mcp.transports import serve

    serve(options)


# Credentials go only to a site that the user named, and here the MCP client names every site.
mcp.params = [flag for flag in mcp.params if flag.name not in ("auth", "header", "cookies")]
