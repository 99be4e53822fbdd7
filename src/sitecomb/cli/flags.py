"""Flags, derived from the options that they set."""

import dataclasses
from collections.abc import Callable, Iterator, Mapping
from typing import Any, TypeVar

import click

from sitecomb.cli.console import is_quiet
from sitecomb.core.messages import flag_of
from sitecomb.options.fields import Options, spec_of, switch
from sitecomb.options.output import QuietOptions

Group = TypeVar("Group", bound=Options)

_MIB = 2**20
# Other tools' names for our flags. Similar spelling would suggest the wrong flag, or none.
_FLAG_SUGGESTIONS = {
    "--depth": "--max-depth",
    "--format": "--output-type",
    "--limit": "--max-pages",
    "--sitemap": "--sitemap-url",
}


def _format_default(default: object) -> str:
    if isinstance(default, float):
        return f"{default:g}"
    if isinstance(default, int) and default and default % _MIB == 0:
        return f"{default} ({default // _MIB} MiB)"
    return str(default)


class Flag(click.Option):
    """An option's flag. It passes raw text or None: the option has the default and validation."""

    def __init__(self, field: dataclasses.Field[Any], heading: str) -> None:
        spec = spec_of(field)
        self.heading = heading
        is_switch = isinstance(field.default, bool)
        has_both_forms = spec.read is switch and field.default is None
        if has_both_forms:
            names = [f"{flag_of(field.name)}/{flag_of(f'no_{field.name}')}"]
        elif is_switch:
            names = [spec.flag or flag_of(field.name)]
        else:
            names = [*filter(None, [spec.flag]), flag_of(field.name)]
        note = (
            ""
            if is_switch or field.default is None
            else f" Default: {_format_default(field.default)}."
        )
        kind: dict[str, Any] = {"metavar": spec.metavar}
        if has_both_forms:
            kind = {"default": None}
        elif is_switch:
            kind = {"is_flag": True, "flag_value": not field.default, "default": None}
        elif field.default == ():
            kind["multiple"], note = True, " Repeatable."
        if spec.from_env:
            kind["envvar"] = f"SITECOMB_{field.name.upper()}"
            note += f" Or set {kind['envvar']}."
        super().__init__([*names, field.name], help=spec.help + note, **kind)

    def value_from_envvar(self, ctx: click.Context) -> Any:
        value = self.resolve_envvar_value(ctx)
        return value.splitlines() if value and self.multiple else value


class Command(click.Command):
    """A command whose help groups its flags under headings, and which suggests misnamed flags."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        try:
            return super().parse_args(ctx, args)
        except click.NoSuchOption as error:
            meant = _FLAG_SUGGESTIONS.get(error.option_name, "")
            if any(meant in parameter.opts for parameter in self.params):
                ctx.fail(f"No such option {error.option_name!r}. Did you mean {meant!r}?")
            raise

    def invoke(self, ctx: click.Context) -> Any:
        if ctx.params.pop("quiet"):
            is_quiet.set()
        return super().invoke(ctx)

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        sections: dict[str, list[tuple[str, str]]] = {}
        for parameter in self.get_params(ctx):
            if isinstance(parameter, click.Option) and (record := parameter.get_help_record(ctx)):
                sections.setdefault(getattr(parameter, "heading", "Other"), []).append(record)
        for heading, records in sections.items():
            with formatter.section(heading):
                formatter.write_dl(records)


def command(*groups: type[Options]) -> Callable[[Callable[..., Any]], click.Command]:
    """Decorate a function that takes its positional arguments, and then `**flags`."""
    flags = [flag for group in (*groups, QuietOptions) for flag in _flags(group)]
    return click.command(cls=Command, params=list(flags))


def given_flags(flags: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in flags.items() if value is not None and value != ()}


def build_options(group: type[Group], settings: Mapping[str, Any]) -> Group:
    """Build one group from the settings that belong to it."""
    names = {field.name for field in dataclasses.fields(group)}
    return group(**{name: value for name, value in given_flags(settings).items() if name in names})


def _flags(group: type[Options]) -> Iterator[Flag]:
    for field in dataclasses.fields(group):
        declared_in = next(c for c in group.__mro__ if field.name in vars(c))
        yield Flag(field, heading=vars(declared_in)["heading"])
