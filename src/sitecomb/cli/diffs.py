"""Diffs on a terminal."""

import sys

import click

from sitecomb.core.diffs import marked_lines
from sitecomb.output import printable

_COLOURS = {"+": "green", "-": "red", "@": "cyan"}


def echo_diff(diff: str) -> None:
    """Print a unified diff without its header. On a terminal, the changed words are inverted."""
    if not sys.stdout.isatty():
        lines = [_shown(line) for line in diff.split("\n")[2:]]
    else:
        lines = [_styled(sign, pieces) for sign, pieces in marked_lines(diff)]
    if lines:
        click.echo("\n".join(lines))


def _styled(sign: str, pieces: list[str]) -> str:
    return "".join(
        click.style(_shown(piece), fg=_COLOURS.get(sign), reverse=number % 2 == 1 or None)
        for number, piece in enumerate([sign + pieces[0], *pieces[1:]])
    )


def _shown(text: str) -> str:
    return printable(text.expandtabs())
