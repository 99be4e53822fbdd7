"""How a page is converted."""

import dataclasses
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal, cast, get_args

from sitecomb.options.fields import InvalidOption, Options, one_of, option, several, switch, text

Format = Literal["markdown", "text", "html"]
ContentFilter = Literal["none", "prune", "bm25"]
ColumnType = Literal["text", "number", "integer", "boolean"]

_COLUMN = re.compile(r"([^=:]+)(?::\s*(\w+)\s*)?=\s*(schema|css):(.+)", re.S)
_SCHEMA_PATH = re.compile(r"\w+(?:\.@?[^\W\d][\w-]*)+")
_ATTRIBUTE = re.compile(r"(.+?)(?<!\\)@([\w:.-]+)", re.S)


@dataclass(frozen=True)
class Column:
    """One `name=spec` of `data`."""

    name: str
    type: ColumnType | None
    """None if it is to be inferred from the name and the spec."""
    path: tuple[str, ...] = ()
    """For `schema:`, a type and then its properties, in lower case."""
    selector: str = ""
    attribute: str = ""


@lru_cache(maxsize=256)
def column(spec_text: str) -> Column:
    match = _COLUMN.fullmatch(spec_text)
    if not match or not match[1].strip():
        raise ValueError(
            f"must be NAME=schema:Type.property or NAME=css:SELECTOR, not {spec_text!r}"
        )
    name, stated, source, spec = (part.strip() for part in match.groups(""))
    if stated not in ("", *get_args(ColumnType)):
        raise ValueError(f"types are {', '.join(get_args(ColumnType))}, not {stated!r}")
    kind = cast("ColumnType | None", stated or None)
    if source == "schema":
        if not _SCHEMA_PATH.fullmatch(spec):
            raise ValueError(f"must have a path such as Product.offers.price, not {spec!r}")
        return Column(name, kind, path=tuple(spec.lower().split(".")))
    parts = _ATTRIBUTE.fullmatch(spec)
    selector, attribute = parts.groups() if parts else (spec, "")
    return Column(name, kind, selector=_selector(selector), attribute=attribute.lower())


def _selector(value: object) -> str:
    # Imported here because every command loads this module, and few need an HTML parser.
    from selectolax.lexbor import LexborHTMLParser, SelectolaxError

    selector = text(value).strip()
    try:
        # CSS closes an open bracket or quote at the end of its input, which would hide a typo.
        LexborHTMLParser("").css(f"{selector}\n,:root")[0]
    except (SelectolaxError, UnicodeError, IndexError):
        raise ValueError(f"must have a valid CSS selector, not {value!r}") from None
    return selector


def _columns(value: object) -> tuple[object, ...]:
    if isinstance(value, Mapping):
        value = [f"{text(name)}={spec}" for name, spec in value.items()]
    spec_text = cast("tuple[str, ...]", several(text)(value))
    names = [column(one).name for one in spec_text]
    for name in names:
        if names.count(name) > 1:
            raise ValueError(f"names the column {name!r} twice")
    return spec_text


def _query(value: object) -> str | None:
    return value.strip() or None if isinstance(value, str) else text(value)


@dataclass(frozen=True, kw_only=True)
class ContentOptions(Options):
    """What is extracted from a page, and in which format."""

    heading = "Content"

    format: Format = option(
        "markdown",
        one_of(*get_args(Format)),
        "The format of each page's content: markdown, text or html.",
        metavar="FORMAT",
    )
    main_content: bool = option(
        True,
        switch,
        "Keep the whole page, with navigation and other boilerplate.",
        flag="--whole-page",
    )
    links: bool = option(
        True, switch, "Keep the text of links, but not their URLs.", flag="--no-links"
    )
    content_filter: ContentFilter = option(
        "none",
        one_of(*get_args(ContentFilter)),
        "prune drops low-value blocks; bm25 keeps the blocks that match the query.",
        metavar="FILTER",
    )
    query: str | None = option(None, _query, "The query for the bm25 filter.", metavar="WORDS")
    select: Sequence[str] = option(
        (),
        several(_selector),
        "Use the elements that match this CSS selector as the content.",
        metavar="CSS",
    )
    drop: Sequence[str] = option(
        (), several(_selector), "Remove the elements that match this CSS selector.", metavar="CSS"
    )
    data: Sequence[str] | Mapping[str, str] = option(
        (),
        _columns,
        "Extract a column: price=schema:Product.offers.price, sku=css:.sku, photo=css:img@src.",
        metavar="NAME=SPEC",
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.content_filter == "bm25" and not self.query:
            raise InvalidOption("query", "is needed by the bm25 filter")

    def content_options(self) -> "ContentOptions":
        """These alone, without the options of a run that includes them."""
        names = (field.name for field in dataclasses.fields(ContentOptions))
        return ContentOptions(**{name: getattr(self, name) for name in names})

    @property
    def data_columns(self) -> tuple[str, ...]:
        """The names of the data columns, in order."""
        return tuple(column(spec_text).name for spec_text in self.data)
