"""The `sitecomb` command group."""

import difflib
import importlib
import logging

import click

from sitecomb.cli.status import ExitStatus
from sitecomb.version import __version__

# Each command's module, in the order that --help lists them.
_MODULES = {
    "crawl": "crawl",
    "urls": "urls",
    "audit": "audit",
    "parse": "parse",
    "watch": "watch",
    "changes": "query",
    "history": "history",
    "runs": "history",
    "export": "query",
    "search": "query",
    "chunks": "chunks",
    "copy": "copy",
    "mcp": "mcp",
    "demo": "demo",
}

_EXAMPLES = """\b
Examples:
  sitecomb demo
  sitecomb crawl https://example.com -o pages.jsonl
  sitecomb urls https://example.com -o urls.xlsx
  sitecomb audit https://example.com -o report.html

`sitecomb COMMAND --help` lists a command's flags.
"""


class LazyGroup(click.Group):
    """Imports a command's module only when the command is needed, to keep start-up fast."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_MODULES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command:
        if cmd_name not in _MODULES:
            ctx.fail(f"No such command {cmd_name!r}.{_hint(cmd_name)}")
        module = importlib.import_module(f"sitecomb.cli.commands.{_MODULES[cmd_name]}")
        command: click.Command = getattr(module, cmd_name)
        return command

    def format_epilog(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        formatter.write_paragraph()
        formatter.write_text(_EXAMPLES)


def _hint(word: str) -> str:
    if "." in word or "/" in word:
        return " A command comes first, such as crawl, urls or audit."
    close = difflib.get_close_matches(word, [*_MODULES, "--help", "--version"], n=1)
    return f" Did you mean {close[0]!r}?" if close else ""


@click.group(cls=LazyGroup, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="sitecomb")
def sitecomb() -> None:
    """Turn a website into clean, current data, sitemaps first."""
    from sitecomb.cli.console import NoteHandler

    # The summary repeats what is logged. Only the store's waits must be shown as they happen.
    logging.getLogger("sitecomb").addHandler(logging.NullHandler())
    logging.getLogger("sitecomb.store").addHandler(NoteHandler())


def run(arguments: list[str]) -> int:
    try:
        with sitecomb.make_context("sitecomb", arguments) as context:
            return int(sitecomb.invoke(context) or ExitStatus.COMPLETE)
    except click.exceptions.Exit as early:
        return early.exit_code
    except Exception as error:  # noqa: BLE001 - handle_error re-raises a bug
        from sitecomb.cli.console import handle_error

        return handle_error(error)
