"""Values as the cells of a workbook: each of its own type, and none a formula."""

import math
import re
from datetime import UTC, datetime, timedelta
from xml.sax.saxutils import escape

from sitecomb.output.text import as_text, encodable

_CELL_UNITS = 32_767
_CUT_MARK = "… [cut]"
_EXACT_INTEGERS = 10**15
_DAY_ZERO = datetime(1899, 12, 30, tzinfo=UTC)
_DAY = timedelta(days=1)
# Excel has no dates before 1900, and believes that February of that year had 29 days.
_FIRST_TIME = datetime(1900, 3, 1, tzinfo=UTC)
_LAST_TIME = datetime(9999, 12, 31, 23, 59, 59, tzinfo=UTC)
# One link that Excel cannot parse makes it call the whole workbook damaged.
_LINKABLE = re.compile(
    r"https?://[a-z0-9]+(?:(?:\.|-+)[a-z0-9]+)*(?::[1-5]?\d{1,4})?"
    r"(?:/(?:[\w./~?=&+,:;@-]|%[0-9A-Fa-f]{2})*)?",
    re.ASCII,
)
_LINK_LENGTH = 2079
# Nearly every cell of a list of URLs: printable ASCII that needs no escape, and has no space.
_PLAIN = re.compile(r"[!-%'-;=?-~]{1,4096}")
_NOT_XML = re.compile("[\x00-\x08\x0b-\x1f\ufffe\uffff]")
_INSIDE_AN_ESCAPE = re.compile(r"(?<=_)(?=x[0-9A-Fa-f]{4})")

_HEADING, _LINK, _TIME, _WHOLE = 1, 2, 3, 4
_FONT = '<sz val="11"/>{}<name val="Calibri"/><family val="2"/>'
STYLES = (
    '<numFmts count="1"><numFmt numFmtId="164" formatCode="yyyy-mm-dd hh:mm:ss"/></numFmts>'
    f'<fonts count="3"><font>{_FONT.format("")}</font><font><b/>{_FONT.format("")}</font>'
    "<font><u/>" + _FONT.format('<color rgb="FF0563C1"/>') + "</font></fonts>"
    '<fills count="2"><fill><patternFill patternType="none"/></fill>'
    '<fill><patternFill patternType="gray125"/></fill></fills>'
    '<borders count="1"><border><left/><right/><top/><bottom/><diagonal/></border></borders>'
    '<cellStyleXfs count="1"><xf numFmtId="0" fontId="0" fillId="0" borderId="0"/></cellStyleXfs>'
    '<cellXfs count="5">'
    + "".join(
        f'<xf numFmtId="{number_format}" fontId="{font}" fillId="0" borderId="0" xfId="0"'
        ' applyNumberFormat="1" applyFont="1"/>'
        for number_format, font in [(0, 0), (0, 1), (0, 2), (164, 0), (1, 0)]
    )
    + '</cellXfs><cellStyles count="1"><cellStyle name="Normal" xfId="0" builtinId="0"/>'
    "</cellStyles>"
)


class Heading(str):
    style = _HEADING


class Link(str):
    style = _LINK


def markup(value: object) -> str:
    """What follows a cell's address, up to its end tag."""
    if type(value) is str:
        return _text(value)
    if isinstance(value, datetime) and _FIRST_TIME <= value <= _LAST_TIME:
        return f' s="{_TIME}"><v>{(value - _DAY_ZERO) / _DAY}</v>'
    if isinstance(value, float) and math.isfinite(value):
        return f"><v>{value}</v>"
    if isinstance(value, bool):
        return f' t="b"><v>{value:d}</v>'
    if isinstance(value, int) and abs(value) < _EXACT_INTEGERS:
        return f' s="{_WHOLE}"><v>{value}</v>'
    if isinstance(value, Heading | Link):
        return f' s="{value.style}"{_text(value)}'
    return _text(as_text(value))


def is_linkable(url: object) -> bool:
    is_short = isinstance(url, str) and len(url) <= _LINK_LENGTH and "_x" not in url
    return is_short and bool(_LINKABLE.fullmatch(str(url)))


def column_letters(place: int) -> str:
    before, last = divmod(place, 26)
    return (column_letters(before - 1) if before else "") + chr(ord("A") + last)


def _text(text: str) -> str:
    if _PLAIN.fullmatch(text) and "_x" not in text:
        return f' t="inlineStr"><is><t>{text}</t></is>'
    # _x000D_ is the format's escape for a character, and readers disagree on how to escape the
    # escape. Split between two runs of text, it is plain to all of them.
    runs = [
        f'<t xml:space="preserve">{_NOT_XML.sub(_escaped, escape(run))}</t>'
        for run in _INSIDE_AN_ESCAPE.split(_fitted(encodable(text)))
    ]
    inside = runs[0] if len(runs) == 1 else "".join(f"<r>{run}</r>" for run in runs)
    return f' t="inlineStr"><is>{inside}</is>'


def _escaped(character: re.Match[str]) -> str:
    return f"_x{ord(character[0]):04X}_"


def _fitted(text: str) -> str:
    """Cut to what a cell holds. Excel counts in UTF-16, where an emoji is two."""
    if len(text) <= _CELL_UNITS // 2:
        return text
    units = text[: _CELL_UNITS + 1].encode("utf-16-le")
    if len(units) <= 2 * _CELL_UNITS:
        return text
    return units[: 2 * (_CELL_UNITS - len(_CUT_MARK))].decode("utf-16-le", "ignore") + _CUT_MARK
