"""What a tool is: a function, its arguments, and a docstring that is written for the caller."""

import dataclasses
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from typing import Generic, TypeVar

from sitecomb.mcp.arguments import Arguments
from sitecomb.mcp.budget import Record
from sitecomb.mcp.service import ToolCall

A = TypeVar("A", bound=Arguments)
Function = Callable[[A, ToolCall], Awaitable[Record]]


@dataclass(frozen=True)
class Tool(Generic[A]):
    function: Function[A]
    arguments: type[A]
    read_only: bool
    lenient: bool
    """It stands in for a tool that ignores unknown arguments, so it only remarks on them."""

    @property
    def name(self) -> str:
        return self.function.__name__

    @property
    def description(self) -> str:
        return " ".join(str(self.function.__doc__).split())

    async def call(self, given: Mapping[str, object], call: ToolCall) -> Record:
        # Models often fill an argument that they do not need with null or nothing.
        given = {name: value for name, value in given.items() if value not in (None, "")}
        known = {field.name for field in dataclasses.fields(self.arguments)}
        if self.lenient and (unknown := sorted(given.keys() - known)):
            call.note(f"Unknown arguments were ignored: {', '.join(unknown)}.")
            given = {name: given[name] for name in given.keys() & known}
        return await self.function(self.arguments.from_mapping(given), call)


def tool(
    arguments: type[A], *, read_only: bool = True, lenient: bool = False
) -> Callable[[Function[A]], Tool[A]]:
    return lambda function: Tool(function, arguments, read_only, lenient)
