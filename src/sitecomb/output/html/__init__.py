"""What the HTML reports share: one self-contained page, its look, and safe links."""

import base64
import hashlib
import re
from collections.abc import Callable, Mapping
from datetime import UTC, datetime
from importlib import resources
from typing import BinaryIO

from sitecomb.core.messages import clipped, counted
from sitecomb.core.urls import Origin, origin_of, split
from sitecomb.output.text import printable
from sitecomb.version import __version__

_MAX_LINK_LENGTH = 500
_LINKABLE = re.compile(r"https?://[^\s\\]+", re.IGNORECASE)


def write_report(
    stream: BinaryIO,
    package: str,
    values: Mapping[str, object],
    *,
    home: Origin | None,
    filters: Mapping[str, Callable[..., object]] | None = None,
) -> None:
    """Fill the `report.html` of `package` with `values`, and embed its report.css and report.js.

    The template extends `base.html`. URLs on `home` are shown as paths.
    """
    import jinja2

    environment = jinja2.Environment(
        loader=jinja2.DictLoader({"base.html": _asset(__name__, "base.html")}),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: printable(value) if type(value) is str else value,
    )
    environment.filters |= {
        "number": "{:,}".format,
        "counted": counted,
        "clipped": clipped,
        "short": lambda url: clipped(split(url)[1] if home and origin_of(url) == home else url),
        **(filters or {}),
    }
    environment.tests["linkable"] = _is_linkable
    style = _asset(__name__, "base.css") + _asset(package, "report.css")
    script = _asset(package, "report.js")
    pieces = environment.from_string(_asset(package, "report.html")).generate(
        values,
        style=style,
        script=script,
        style_hash=_hash(style),
        script_hash=_hash(script),
        made=datetime.now(UTC),
        version=__version__,
    )
    stream.writelines(piece.encode(errors="replace") for piece in pieces)


def _is_linkable(url: str) -> bool:
    return len(url) <= _MAX_LINK_LENGTH and url.isprintable() and bool(_LINKABLE.fullmatch(url))


def _asset(package: str, name: str) -> str:
    return resources.files(package).joinpath(name).read_text(encoding="utf-8")


def _hash(source: str) -> str:
    return base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()
