"""What an audit checks, and where its report goes."""

from collections.abc import Sequence
from dataclasses import dataclass
from os import PathLike
from typing import Literal, get_args

from sitecomb.locations import masked, origin_of
from sitecomb.options.fields import (
    Options,
    one_of,
    option,
    path,
    several,
    switch,
    text,
    whole_number,
)
from sitecomb.options.runs import ReachOptions, UrlsOptions

Severity = Literal["error", "warning", "info"]
SEVERITIES: tuple[Severity, ...] = get_args(Severity)
"""The gravest first."""

REPORT_TYPES = ("html", "json", "xlsx", "csv", "jsonl")
"""Each is also the suffix that asks for it."""


def _base_url(value: object) -> object:
    if origin_of(text(value)) is None:
        raise ValueError(f"must be an http or https URL, not {masked(str(value))!r}")
    return value


@dataclass(frozen=True, kw_only=True)
class CheckOptions(Options):
    """Audit"""

    check_pages: bool = option(False, switch, "Request every listed page too.")
    follow_links: bool = option(
        False, switch, "Follow links too, for pages that are unlisted or that nothing links to."
    )
    sample: int | None = option(
        None, whole_number(1), "Request this many pages, the same ones each time.", metavar="N"
    )
    base_url: str | None = option(
        None, _base_url, "For a local file: where the site will serve it.", metavar="URL"
    )
    output: Sequence[str | PathLike[str]] | str | PathLike[str] = option(
        (),
        several(path),
        "Write the report here: .html, .json or .xlsx, or the findings alone: .csv or .jsonl.",
        metavar="PATH",
        flag="-o",
    )
    output_type: str | None = option(
        None,
        one_of(*REPORT_TYPES),
        "The report's format, where no suffix names it.",
        metavar="TYPE",
    )


@dataclass(frozen=True, kw_only=True)
class VerdictOptions(Options):
    """Audit"""

    fail_on: Severity | None = option(
        None,
        one_of(*SEVERITIES),
        "Exit with status 4 on a finding this grave, or graver: error, warning or info.",
        metavar="SEVERITY",
    )


@dataclass(frozen=True, kw_only=True)
class AuditOptions(CheckOptions, ReachOptions, UrlsOptions):
    """All that `audit` takes."""

    @property
    def asks_for_pages(self) -> bool:
        return self.check_pages or self.follow_links or self.sample is not None

    @property
    def may_request(self) -> bool:
        """Whether the audit of a local file was asked to go to the network."""
        return self.asks_for_pages or self.base_url is not None
