"""The file of `--config`."""

import dataclasses
import difflib
import os
import re
import tomllib
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from sitecomb.cli.textfile import read_text
from sitecomb.errors import OptionsError
from sitecomb.options.browser import ChromeOptions
from sitecomb.options.fields import Options, spec_of
from sitecomb.options.output import OutputOptions, SummaryOptions
from sitecomb.options.runs import CrawlOptions
from sitecomb.options.watching import ScheduleOptions, SitesOptions

Settings = dict[str, Any]

_PATHS = {"db", "output", "summary", "sites", "ca_file"}
_VARIABLE = re.compile(r"\$\{(\w+)\}")


def _fields(*groups: type[Options]) -> dict[str, dataclasses.Field[Any]]:
    """Each field by its name, and a switch such as `whole_page` by its flag's too."""
    fields = {field.name: field for group in groups for field in dataclasses.fields(group)}
    flags = {spec_of(field).flag or "": field for field in fields.values()}
    return fields | {_key(flag[2:]): field for flag, field in flags.items() if flag[:2] == "--"}


def _key(written: str) -> str:
    return written.lower().replace("-", "_")


_ALL = _fields(CrawlOptions, OutputOptions, SummaryOptions, SitesOptions, ScheduleOptions)
_PER_SITE = _fields(CrawlOptions).keys() - _fields(ChromeOptions).keys() - {"db"}


@dataclasses.dataclass
class Config:
    settings: Settings = dataclasses.field(default_factory=dict)
    sites: list[tuple[str, Settings]] = dataclasses.field(default_factory=list)


def read_config(path: str) -> Config:
    try:
        document = {_key(key): value for key, value in tomllib.loads(read_text(path)).items()}
    except tomllib.TOMLDecodeError as error:
        raise OptionsError(f"{path} is not valid TOML: {error}") from error
    document = _expand(document, path)
    tables = [{"url": document.pop("url")}] if "url" in document else []
    if not isinstance(document.get("sites", ""), str):
        tables += _site_tables(document.pop("sites"), path)
    config = Config(_settings(document, _ALL, path, path))
    for table in tables:
        if not isinstance(url := table.pop("url", None), str):
            raise OptionsError(f'{path}: each of [[sites]] needs a url = "..."')
        config.sites.append((url, _settings(table, _PER_SITE, path, f"{path}, [[sites]]")))
    return config


def _site_tables(sites: object, path: str) -> list[Settings]:
    if isinstance(sites, list):
        return [dict(site) if isinstance(site, dict) else {"url": site} for site in sites]
    if isinstance(sites, dict) and all(isinstance(table, dict) for table in sites.values()):
        return [{"url": url, **table} for url, table in sites.items()]
    raise OptionsError(f"{path}: sites must be a file's name, a list of URLs or [[sites]] tables")


def _settings(table: Settings, allowed: Iterable[str], path: str, place: str) -> Settings:
    settings = {}
    for written, value in table.items():
        key = _key(written)
        if key not in allowed:
            close = difflib.get_close_matches(key, [*allowed, "url"], n=1)
            hint = f"; did you mean {close[0]}?" if close else ""
            why = (
                "belongs at the top, not to one site" if key in _ALL else f"is not an option{hint}"
            )
            raise OptionsError(f"{place}: {written} {why}")
        field = _ALL[key]
        try:
            spec_of(field).read(value)
        except ValueError as error:
            raise OptionsError(f"{place}: {written} {error}") from None
        if key in _PATHS and value != "-" and "://" not in value:
            # From the file's folder, as a scheduler's working folder is anyone's guess.
            value = os.path.join(Path(path).parent, os.path.expanduser(value))  # noqa: PTH111, PTH118
        settings[field.name] = value if key == field.name else not value
    return settings


def _expand(value: Any, path: str) -> Any:
    """Replace each `${NAME}` with that environment variable."""

    def variable(match: re.Match[str]) -> str:
        if match[1] not in os.environ:
            raise OptionsError(
                f"{path} needs the environment variable {match[1]}, which is not set"
            )
        return os.environ[match[1]]

    if isinstance(value, dict):
        return {key: _expand(item, path) for key, item in value.items()}
    if isinstance(value, list):
        return [_expand(item, path) for item in value]
    return _VARIABLE.sub(variable, value) if isinstance(value, str) else value
