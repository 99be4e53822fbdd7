"""What the user is told of a command that could not run."""

import io

import click

from sitecomb.cli.console import complain, say
from sitecomb.cli.status import Status
from sitecomb.core.errors import OptionsError, SitecombError
from sitecomb.core.messages import Front, flag_of, spell
from sitecomb.options.fields import InvalidOption


def tell(error: Exception) -> int:
    """Give the exit status. An error that is a bug is raised again."""
    match error:
        case click.ClickException():
            shown = io.StringIO()
            error.show(shown)
            for line in shown.getvalue().splitlines():
                say(line)
            return error.exit_code
        case InvalidOption():
            hint = (
                "; -o or --output-type chooses the kind of file" if error.name == "format" else ""
            )
            complain(f"{flag_of(error.name)} {error.complaint}{hint}")
            return Status.BAD_USAGE
        case SitecombError():
            complain(spell(error, Front.CLI))
            return Status.BAD_USAGE if isinstance(error, OptionsError) else Status.FAILED
    raise error
