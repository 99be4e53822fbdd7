"""Audits that write workbooks at the same time."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import openpyxl
import pytest

import sitecomb
from tests.support.running import run
from tests.support.server import NAMESPACE

FINDINGS = 500


def in_tasks(paths):
    async def audit(path):
        async for _ in sitecomb.aaudit("sitemap.xml", output=path):
            pass

    async def audit_all():
        await asyncio.gather(*map(audit, paths))

    asyncio.run(audit_all())


def in_threads(paths):
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda path: list(sitecomb.audit("sitemap.xml", output=path)), paths))


def in_processes(paths):
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda path: run("audit", "sitemap.xml", "-o", path), paths))


@pytest.mark.slow
@pytest.mark.parametrize("audit_all", [in_tasks, in_threads, in_processes])
def test_each_audit_writes_its_own_workbook(audit_all):
    entry = "<url><loc>https://example.com/{}</loc><priority>{}</priority></url>"
    entries = "".join(entry.format(n, 0.5 if n % 4 else 7) for n in range(4 * FINDINGS))
    Path("sitemap.xml").write_text(f'<urlset xmlns="{NAMESPACE}">{entries}</urlset>')

    audit_all(["a.xlsx", "b.xlsx"])

    for path in ("a.xlsx", "b.xlsx"):
        codes = [cell.value for cell in openpyxl.load_workbook(path)["Findings"]["A"]]
        assert codes.count("invalid-priority") == FINDINGS
    assert sorted(map(str, Path().iterdir())) == ["a.xlsx", "b.xlsx", "sitemap.xml"]
