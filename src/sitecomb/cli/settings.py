"""Merging flags, environment variables and the config file."""

import itertools
from collections.abc import Mapping
from datetime import datetime
from pathlib import Path
from typing import Any

from sitecomb.cli.config import Config, read_config
from sitecomb.cli.console import is_quiet
from sitecomb.cli.flags import Group, build_options, given_flags
from sitecomb.core.errors import OptionsError
from sitecomb.discovery.seed import SeedUrl
from sitecomb.options.output import OutputOptions, SummaryOptions


class Settings:
    """A command's settings. Flags and the environment override the config file."""

    def __init__(
        self,
        flags: Mapping[str, Any],
        *,
        own_output: bool = False,
        only_store: bool = False,
        **defaults: Any,
    ) -> None:
        """With `own_output`, ignore the config file's output paths, which are for `crawl`.

        With `only_store`, ignore all of the file but `db`.
        """
        self._flags = given_flags(flags)
        config = read_config(flags["config"]) if flags.get("config") else Config()
        self.configured_sites = [(SeedUrl.parse(url), settings) for url, settings in config.sites]
        self._by_place = {start.place: settings for start, settings in self.configured_sites}
        self._general = defaults | config.settings
        if self._flags.keys() & {"every", "cron"}:
            self._general |= {"every": None, "cron": None}
        if self._general.get("quiet"):
            is_quiet.set()
        if only_store:
            self._general = {"db": self._general["db"]}
        if own_output:
            self._general |= vars(OutputOptions()) | vars(SummaryOptions())

    def options(self, group: type[Group], site_settings: dict[str, Any] | None = None) -> Group:
        return build_options(group, self._general | (site_settings or {}) | self._flags)

    def ignore(self, name: str) -> None:
        """Leave out an option of the config file."""
        self._general.pop(name, None)

    def has_flag(self, name: str) -> bool:
        return name in self._flags

    def for_site(self, start: SeedUrl) -> dict[str, Any]:
        """The config file's settings for this exact URL, or else for its whole site."""
        return self._by_place.get(start.place, self._by_place.get((start.origin.site, ""), {}))

    @property
    def typed_output(self) -> str | None:
        """The output's path with its `{date}`. None for standard output."""
        path = self.options(OutputOptions).output
        return None if path == "-" else path

    def destinations(self) -> tuple[OutputOptions, SummaryOptions]:
        """Where to write, with `{date}` replaced by a timestamp that no file has yet."""
        settings = self._general | self._flags
        paths = {
            n: str(settings[n]) for n in ("output", "summary") if "{date}" in str(settings.get(n))
        }
        now = datetime.now().astimezone()
        stamps = itertools.chain(
            [f"{now:%Y-%m-%d}", f"{now:%Y-%m-%dT%H%M%S}"],
            (f"{now:%Y-%m-%dT%H%M%S}_{number}" for number in itertools.count(2)),
        )
        named = (
            {n: path.replace("{date}", stamp) for n, path in paths.items()} for stamp in stamps
        )
        free = next(n for n in named if not any(Path(p).expanduser().exists() for p in n.values()))
        settings |= free
        files = [
            Path(settings[n]).expanduser().resolve()
            for n in ("db", "output", "summary")
            if settings.get(n)
        ]
        if len(set(files)) < len(files):
            raise OptionsError("the store, the output and the summary must be different files")
        return build_options(OutputOptions, settings), build_options(SummaryOptions, settings)
