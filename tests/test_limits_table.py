"""docs/limits.md gives the default of every limit that a user can set."""

import dataclasses
import inspect
import re
from pathlib import Path

import pytest

import sitecomb
from sitecomb.options.commands import ClusterOptions, McpOptions, SitesOptions
from tests.support.commands import COMMANDS

PAGE = (Path(__file__).parents[1] / "docs/limits.md").read_text()
ROWS = re.findall(r"^\| [^|]+ \| ([^|]+) \| `(--[a-z-]+)`[^|]* \|", PAGE, re.MULTILINE)
GROUPS = (ClusterOptions, McpOptions, SitesOptions)
UNITS = {"": 1, "KiB": 2**10, "MiB": 2**20, "GiB": 2**30}
FLAGS = {flag for command in COMMANDS.values() for option in command.params for flag in option.opts}


def defaults_of(flag):
    """A flag may have another default in another command."""
    name = flag.removeprefix("--").replace("-", "_")
    functions = (sitecomb.entries, sitecomb.crawl, sitecomb.audit, sitecomb.search, sitecomb.chunks)
    keywords = [inspect.signature(f).parameters.get(name) for f in functions]
    fields = [f for group in GROUPS for f in dataclasses.fields(group)]
    return {each.default for each in (*keywords, *fields) if each and each.name == name}


def figure_in(text):
    if text.startswith("None"):
        return None
    number, unit = re.match(r"([\d,.]+)(?: ([KMG]iB)\b)?", text).groups("")
    return float(number.replace(",", "")) * UNITS[unit]


@pytest.mark.parametrize(("value", "flag"), ROWS, ids=[flag for _, flag in ROWS])
def test_a_row_gives_the_default_of_its_flag(value, flag):
    assert figure_in(value) in defaults_of(flag)


def test_every_flag_of_a_limit_is_on_the_page():
    named = set(re.findall(r"--[a-z][a-z-]+", PAGE))
    assert {flag for flag in FLAGS if re.search("max-|limit|timeout", flag)} <= named <= FLAGS
