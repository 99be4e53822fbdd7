import click

from sitecomb.cli.group import sitecomb

_CONTEXT = click.Context(sitecomb)
COMMANDS = {name: sitecomb.get_command(_CONTEXT, name) for name in sitecomb.list_commands(_CONTEXT)}
