"""Records to write, and real readers to read them back."""

import csv
import json
from datetime import UTC, datetime
from pathlib import Path

import openpyxl
import pyarrow.parquet as pq

from sitecomb.core.records import Page
from sitecomb.options.output import OutputOptions
from sitecomb.output import open_output
from sitecomb.sitemap import UrlEntry

SITE = "https://example.com"
NOON = datetime(2026, 5, 12, 12, 30, tzinfo=UTC)
TABLES = ["csv", "xlsx", "parquet"]
FILES = ["jsonl", "json", *TABLES, "txt"]


def page(url="/", **fields):
    usual = {"site": SITE, "run": 1, "change": "added", "title": "Tea", "content": f"About {url}"}
    return Page(url=SITE + url if url.startswith("/") else url, **usual | fields)


def entries(count):
    return (UrlEntry(f"{SITE}/{number}", raw_lastmod="2026-05-12") for number in range(count))


def opened(path, *, fields=(), output_type=None, kind="page", **how):
    options = OutputOptions(output=path, output_type=output_type, fields=fields)
    return open_output(options, default_type="jsonl", kind=kind, **how)


def export(path, items, **how):
    with opened(path, **how) as output:
        output.write(items)
        output.commit()
    return Path(path)


def export_column(path, values):
    """Write the values as a data column, and read them back."""
    pages = [page(data={"value": value}) for value in values]
    return [row["value"] for row in read(export(path, pages, data_columns=["value"]))]


def read(path):
    """Each row as a dict."""
    match path.suffix:
        case ".jsonl":
            return [json.loads(line) for line in path.read_text("utf-8").splitlines()]
        case ".json":
            return json.loads(path.read_bytes())
        case ".txt":
            return [{"url": line} for line in path.read_text("utf-8").splitlines()]
        case ".csv":
            with path.open(encoding="utf-8-sig", newline="") as file:
                return list(csv.DictReader(file, strict=True))
        case ".parquet":
            return pq.read_table(path).to_pylist()
        case ".xlsx":
            header, *rows = openpyxl.load_workbook(path).active.values
            return [dict(zip(header, row, strict=True)) for row in rows]


def files_in(folder):
    """Every file below the folder, with its bytes."""
    paths = sorted(path for path in Path(folder).rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}
