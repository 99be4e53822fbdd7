"""The table in docs/limits.md is true to the code.

A comment beside each value names its sources: constants, and `options.NAME` for a default.
"""

import pkgutil
import re
from pathlib import Path

import pytest

from sitecomb.cli.flags import flag_of
from sitecomb.options.audit import AuditOptions
from sitecomb.options.mcp import McpOptions
from sitecomb.options.reading import SearchOptions
from sitecomb.options.runs import CrawlOptions
from sitecomb.options.watching import SitesOptions
from tests.support.commands import COMMANDS

ROOT = Path(__file__).parents[1]
ROWS = re.findall(
    r"^\| ([^|]+) \| ([^|]+) <!-- ([^|]+) --> \| ([^|]+) \|",
    (ROOT / "docs/limits.md").read_text(),
    re.MULTILINE,
)
SOURCES = {source for row in ROWS for source in row[2].split()}
GROUPS = (CrawlOptions, AuditOptions, SitesOptions, SearchOptions, McpOptions)
UNITS = {"": 1, "KiB": 2**10, "MiB": 2**20, "GiB": 2**30, "h": 3600}
FLAGS = {
    flag for command in COMMANDS.values() for parameter in command.params for flag in parameter.opts
}


def value_of(source):
    if source.count(".") == 1 and source.startswith("options."):
        name = source.removeprefix("options.")
        return next(getattr(group, name) for group in GROUPS if hasattr(group, name))
    return pkgutil.resolve_name(f"sitecomb.{source}")


def figure_in(text):
    if text == "None":
        return None
    number, unit = re.match(r"([\d,.]+)(?: ([KMG]iB|h)\b)?", text).groups("")
    return float(number.replace(",", "")) * UNITS[unit]


@pytest.mark.parametrize(("limit", "value", "sources", "flag"), ROWS, ids=[row[0] for row in ROWS])
def test_a_row_gives_the_value_and_the_flag(limit, value, sources, flag):
    assert list(map(figure_in, value.split("; "))) == list(map(value_of, sources.split()))
    named = set(re.findall(r"--[a-z-]+", flag))
    options = [source for source in sources.split() if source.startswith("options.")]
    assert {flag_of(source.rpartition(".")[2]) for source in options} <= named <= FLAGS
    assert named or flag == "Fixed"


def test_every_flag_of_a_limit_is_in_the_table():
    named = {flag for row in ROWS for flag in re.findall(r"--[a-z-]+", row[3])}
    assert {flag for flag in FLAGS if re.search("max-|limit|timeout", flag)} <= named


def test_every_public_constant_of_a_limit_is_in_the_table():
    package = ROOT / "src/sitecomb"
    constants = {
        ".".join([*path.relative_to(package).with_suffix("").parts, name]).replace(".__init__", "")
        for path in package.rglob("*.py")
        for name in re.findall(r"^((?:MAX|MOST|LONGEST)_\w+) =", path.read_text(), re.MULTILINE)
    }
    assert constants
    assert constants <= SOURCES
