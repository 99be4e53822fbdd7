"""The `--config` file: options and sites in TOML."""

import contextlib
import dataclasses
import difflib
import os
import re
import tomllib
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from sitecomb.core.errors import OptionsError
from sitecomb.core.textfile import NOT_UNICODE, open_text
from sitecomb.discovery.seed import SeedUrl
from sitecomb.options.commands import ClusterOptions, ScheduleOptions, SitesOptions
from sitecomb.options.fields import Options, spec_of
from sitecomb.options.network import ChromeOptions
from sitecomb.options.output import OutputOptions, QuietOptions, SummaryOptions
from sitecomb.options.runs import CrawlOptions, is_postgres

OptionValues = dict[str, Any]

_PATHS = {"db", "output", "summary", "sites", "urls", "ca_file", "cookies"}
_TABLES = {"header", "data", "map_host"}
_SEVERAL_IN_ONE = re.compile(r"[,;\s]\s*(?:/|\*|https?://)")
_BACKSLASH = "a backslash needs 'single quotes', as in 'C:\\data\\pages.jsonl'"
_VARIABLE = re.compile(r"\$\{(\w+)\}")


def _fields(*groups: type[Options]) -> dict[str, dataclasses.Field[Any]]:
    """Each field by its name, and also by its flag where that differs, as `whole_page` does."""
    fields = {field.name: field for group in groups for field in dataclasses.fields(group)}
    flags = {spec_of(field).flag or "": field for field in fields.values()}
    return fields | {_key(flag[2:]): field for flag, field in flags.items() if flag[:2] == "--"}


def _key(written: str) -> str:
    return re.sub("[- ]", "_", written.strip().lower())


_ALL = _fields(
    CrawlOptions,
    OutputOptions,
    QuietOptions,
    SummaryOptions,
    SitesOptions,
    ScheduleOptions,
    ClusterOptions,
)
_PER_SITE = _fields(CrawlOptions).keys() - _fields(ChromeOptions).keys() - {"db", "urls"}


@dataclasses.dataclass
class Config:
    """The general options of a config file, and each site with its own options."""

    settings: OptionValues = dataclasses.field(default_factory=dict)
    sites: list[tuple[str, OptionValues]] = dataclasses.field(default_factory=list)


def read_config(path: str) -> Config:
    document = _by_key(_expand(_read_toml(path), path), path)
    tables = _site_tables(document.pop("url"), path) if "url" in document else []
    if not isinstance(document.get("sites", ""), str):
        tables += _site_tables(document.pop("sites"), path)
    config = Config(_settings(document, _ALL, path, path))
    by_place: dict[tuple[str, str], OptionValues] = {}
    for table in tables:
        table = _by_key(table, f"{path}, [[sites]]")
        if not isinstance(url := table.pop("url", None), str):
            raise OptionsError(f'{path}: each of [[sites]] needs a url = "..."')
        start = SeedUrl.parse(url)
        settings = _settings(table, _PER_SITE, path, f"{path}, [[sites]]")
        if by_place.setdefault(start.place, settings) != settings:
            raise OptionsError(f"{path} has {start.url} twice, with different options")
        config.sites.append((url, settings))
    return config


def _read_toml(path: str) -> OptionValues:
    with open_text(path) as file:
        text = "\n".join(file.lines())
    try:
        document = tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        # The line itself is not quoted, because it may hold a password.
        raise OptionsError(
            f"{path} is not valid TOML: {error}; lines look like"
            ' query = "text", delay = 0.5, changed-only = true or # a note,'
            f" with straight quotes and plain spaces, and {_BACKSLASH}"
        ) from error
    except (ValueError, RecursionError) as error:
        raise OptionsError(f"{path} has a value that is too long or nested too deeply") from error
    for key, value in document.items():
        if not all(map(file.is_certain, _texts(value))):
            raise OptionsError(f"{path}: {key} {NOT_UNICODE}")
    return document


def _by_key(table: OptionValues, place: str) -> OptionValues:
    keyed = {}
    for written, value in table.items():
        if (key := _key(written)) in keyed:
            raise OptionsError(f"{place}: {key} is given twice")
        keyed[key] = value
    return keyed


def _site_tables(sites: object, path: str) -> list[OptionValues]:
    if isinstance(sites, list):
        return [site if isinstance(site, dict) else {"url": site} for site in sites]
    if isinstance(sites, dict) and all(isinstance(table, dict) for table in sites.values()):
        return [{"url": url, **table} for url, table in sites.items()]
    if isinstance(sites, dict | str):
        return _site_tables([sites], path)
    raise OptionsError(f"{path}: sites must be a file name, a list of URLs or [[sites]] tables")


def _settings(table: OptionValues, allowed: Iterable[str], path: str, place: str) -> OptionValues:
    settings = {}
    for key, value in table.items():
        if key not in allowed:
            raise OptionsError(f"{place}: {key} {_why_not(key, value, allowed)}")
        field = _ALL[key]
        if field.name in settings:
            raise OptionsError(f"{place}: {field.name} is given twice")
        try:
            value = _checked(field, value)
        except ValueError as error:
            raise OptionsError(f"{place}: {key} {error}") from None
        is_file = key in _PATHS and isinstance(value, str) and value != "-"
        if is_file and "://" not in value and not is_postgres(value):
            # Relative to the config file, because cron and the like start in any folder.
            value = os.path.join(Path(path).parent, os.path.expanduser(value))  # noqa: PTH111, PTH118
        settings[field.name] = value if key == field.name else not value
    return settings


def _why_not(key: str, value: object, allowed: Iterable[str]) -> str:
    if key in _ALL:
        return "belongs at the top of the file, not under a site"
    if isinstance(value, dict) and any(_key(name) in _ALL for name in value):
        return "is not an option; options go at the top of the file, not under a [heading]"
    close = difflib.get_close_matches(key, [*allowed, "url"], n=1)
    return f"is not an option; did you mean {close[0]}?" if close else "is not an option"


def _checked(field: dataclasses.Field[Any], value: Any) -> Any:
    """Raises ValueError for an invalid value, and for a valid one that is surely a mistake."""
    spec = spec_of(field)
    is_path = field.name in _PATHS or spec.metavar == "PATH"
    if isinstance(value, dict) and field.name not in _TABLES:
        raise ValueError("takes a value or a [list], not a table")
    for text in _texts(value):
        if is_path and re.search(r"[\x00-\x1f]", text):
            raise ValueError(f"has a control character; {_BACKSLASH}")
        if spec.metavar == "GLOB" and _SEVERAL_IN_ONE.search(text):
            raise ValueError('has several globs in one string; write them as ["/a/**", "/b/**"]')
    try:
        spec.read(value)
    except ValueError:
        with contextlib.suppress(ValueError, AttributeError):
            spec.read(choice := value.strip().lower())
            return choice
        raise
    return value


def _texts(value: object) -> list[str]:
    if isinstance(value, dict | list):
        items = [*value, *value.values()] if isinstance(value, dict) else value
        return [text for item in items for text in _texts(item)]
    return [value] if isinstance(value, str) else []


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
