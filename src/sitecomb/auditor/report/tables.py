"""The report formats that hold every finding: JSON, JSON Lines, CSV and Excel."""

import contextlib
from collections.abc import Generator, Iterable, Iterator, Sequence
from typing import BinaryIO

import msgspec

from sitecomb.auditor.context import AuditState
from sitecomb.auditor.findings import CODES, AuditSummary, Finding
from sitecomb.core.messages import Front, spell
from sitecomb.output.columns import OutputColumn
from sitecomb.output.csv import CsvWriter
from sitecomb.output.text import as_json
from sitecomb.output.writers import JsonArrayWriter, JsonLinesWriter, Writer
from sitecomb.output.xlsx import Workbook
from sitecomb.store.scratch.audit import link_key
from sitecomb.store.scratch.audit.links import BrokenLink

_WIDTHS = {"code": 20, "severity": 10, "url": 55, "sitemap": 45, "message": 110}
_PAGE_WIDTHS = {
    "url": 55,
    "status": 10,
    "redirect": 45,
    "final_status": 14,
    "indexable": 12,
    "reason": 20,
    "canonical": 45,
    "title": 45,
    "links_in": 11,
    "sitemap": 45,
}
_ROWS_PER_STEP = 1000


def write_json(stream: BinaryIO, state: AuditState) -> Generator[None]:
    stream.write(b'{"summary": ' + as_json(state.summary) + b',\n"findings": ')
    yield from _write_findings(JsonArrayWriter(stream, ()), state)
    stream.write(b"}\n")


def write_jsonl(stream: BinaryIO, state: AuditState) -> Generator[None]:
    return _write_findings(JsonLinesWriter(stream, ()), state)


def write_csv(stream: BinaryIO, state: AuditState) -> Generator[None]:
    columns = [OutputColumn(name, "text", name) for name in Finding.__struct_fields__]
    return _write_findings(CsvWriter(stream, columns), state)


def write_xlsx(stream: BinaryIO, state: AuditState) -> Generator[None]:
    with contextlib.closing(Workbook(stream)) as book:
        book.add_table("Summary", [("item", 22), ("value", 45), ("severity", 10), ("remedy", 70)])
        for row in _summary_rows(state.summary, state.stats.front):
            book.add_row([*row, None, None][:4])
        book.add_table("Findings", [(name, _WIDTHS[name]) for name in Finding.__struct_fields__])
        for batch in state.findings.batches():
            for finding in batch:
                book.add_row(msgspec.structs.astuple(finding))
            yield
        if state.summary.pages_checked:
            yield from _write_table(book, "Pages", _page_columns(state), _page_rows(state))
        if "broken-link" in state.summary.codes:
            columns = list(zip(BrokenLink._fields, (55, 55, 70), strict=True))
            yield from _write_table(book, "Broken links", columns, state.links.broken_links())
        book.finish()


def _write_table(
    book: Workbook, title: str, columns: list[tuple[str, int]], rows: Iterable[Sequence[object]]
) -> Generator[None]:
    book.add_table(title, columns)
    for number, row in enumerate(rows):
        book.add_row(row)
        if number % _ROWS_PER_STEP == 0:
            yield


def _page_columns(state: AuditState) -> list[tuple[str, int]]:
    headings = state.url_list.headings if state.url_list else []
    own = [(f"input.{name}" if name.lower() in _PAGE_WIDTHS else name, 16) for name in headings]
    return [*_PAGE_WIDTHS.items(), *own]


def _page_rows(state: AuditState) -> Iterator[list[object]]:
    for page in state.pages.every_url():
        cells = page._asdict() | {"links_in": state.links.count_links_to(link_key(page.url))}
        row = [cells[name] for name in _PAGE_WIDTHS]
        if urls := state.url_list:
            inputs = [given for _, given in urls.rows(page.url)]
            for name in urls.headings:
                row.append(", ".join(dict.fromkeys(filter(None, (i.get(name) for i in inputs)))))
        yield row


def _write_findings(writer: Writer, state: AuditState) -> Generator[None]:
    for batch in state.findings.batches():
        for finding in batch:
            writer.write(finding.as_record())
        yield
    writer.finish()


def _summary_rows(summary: AuditSummary, front: Front) -> Iterator[tuple[object, ...]]:
    for name in ("verdict", "url", "complete", "urls", "sitemaps", "pages_checked"):
        yield name, getattr(summary, name)
    yield from summary.severities.items()
    for code, count in summary.codes.items():
        yield code, count, CODES[code].severity, spell(CODES[code].remedy, front)
    yield from (("not_checked", sentence) for sentence in summary.not_checked)
