"""The report formats that hold every finding: JSON, JSON Lines, CSV and Excel."""

import contextlib
from collections.abc import Generator, Iterator
from typing import BinaryIO

import msgspec

from sitecomb.auditor.context import AuditResults
from sitecomb.auditor.findings import CODES, AuditSummary, Finding
from sitecomb.core.messages import Front, spell
from sitecomb.output.columns import OutputColumn
from sitecomb.output.csv import CsvWriter
from sitecomb.output.text import as_json
from sitecomb.output.writers import JsonArrayWriter, JsonLinesWriter, Writer
from sitecomb.output.xlsx import Workbook

_WIDTHS = {"code": 20, "severity": 10, "url": 55, "sitemap": 45, "message": 110}


def write_json(stream: BinaryIO, results: AuditResults) -> Generator[None]:
    stream.write(b'{"summary": ' + as_json(results.summary) + b',\n"findings": ')
    yield from _write_findings(JsonArrayWriter(stream, ()), results)
    stream.write(b"}\n")


def write_jsonl(stream: BinaryIO, results: AuditResults) -> Generator[None]:
    return _write_findings(JsonLinesWriter(stream, ()), results)


def write_csv(stream: BinaryIO, results: AuditResults) -> Generator[None]:
    columns = [OutputColumn(name, "text", name) for name in Finding.__struct_fields__]
    return _write_findings(CsvWriter(stream, columns), results)


def write_xlsx(stream: BinaryIO, results: AuditResults) -> Generator[None]:
    with contextlib.closing(Workbook(stream)) as book:
        book.add_table("Summary", [("item", 22), ("value", 45), ("severity", 10), ("remedy", 70)])
        for row in _summary_rows(results.summary, results.front):
            book.add_row([*row, None, None][:4])
        book.add_table("Findings", [(name, _WIDTHS[name]) for name in Finding.__struct_fields__])
        for batch in results.findings.batches():
            for finding in batch:
                book.add_row(msgspec.structs.astuple(finding))
            yield
        book.finish()


def _write_findings(writer: Writer, results: AuditResults) -> Generator[None]:
    for batch in results.findings.batches():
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
