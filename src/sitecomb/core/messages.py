"""Messages that name options, which the library, the command line and MCP each spell their way."""

import enum
import string
from collections.abc import Mapping, Sequence
from typing import Any, Self


class Front(enum.Enum):
    """Who reads a message."""

    PYTHON = enum.auto()
    CLI = enum.auto()
    MCP = enum.auto()


class Message(str):
    """A sentence that keeps its option names as data. As a plain string it reads as for Python.

    In the template, `{}` takes the next value and `{max_pages}` names an option. The `hint`
    continues the template with advice, and is left out for MCP callers, who cannot follow it.
    A value may be another message, or an error that holds one.
    """

    template: str
    values: tuple[object, ...]
    hint: str

    def __new__(cls, template: str, *values: object, hint: str = "") -> Self:
        message = super().__new__(cls, _Speller(Front.PYTHON).format(template + hint, *values))
        message.template, message.values, message.hint = template, tuple(map(_text, values)), hint
        return message

    def __getnewargs_ex__(self) -> tuple[tuple[object, ...], dict[str, str]]:
        return (self.template, *self.values), {"hint": self.hint}


def spell(message: object, front: Front) -> str:
    """A message, an error or any other value as plain text for that reader."""
    text = _text(message)
    if not isinstance(text, Message):
        return str(text)
    template = text.template if front is Front.MCP else text.template + text.hint
    return _Speller(front).format(template, *text.values)


def flag_of(option: str) -> str:
    return "--" + option.replace("_", "-")


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def _text(value: object) -> object:
    return getattr(value, "message", str(value)) if isinstance(value, Exception) else value


class _Speller(string.Formatter):
    """Fills a template for one front."""

    def __init__(self, front: Front) -> None:
        self._front = front

    def get_value(self, key: int | str, args: Sequence[Any], kwargs: Mapping[str, Any]) -> object:
        if isinstance(key, str):
            return flag_of(key) if self._front is Front.CLI else f"`{key}`"
        value = _text(args[key])
        return spell(value, self._front) if isinstance(value, Message) else value


def clipped(text: str, limit: int = 300) -> str:
    """The default is long enough for nearly every real URL, and still readable in a message."""
    return text if len(text) <= limit else text[: limit - 1] + "…"
