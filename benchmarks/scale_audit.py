"""`audit` of a million URLs and of a tenth: a valid site, and files with a fault in each entry."""

import argparse
import json
import tempfile
from pathlib import Path

from generated import Site
from hosting import hosting
from measuring import SITECOMB, check, measure

XMLNS = 'xmlns="http://www.sitemaps.org/schemas/sitemap/0.9"'
FAULTS = ("<priority>2</priority>", "<changefreq>often</changefreq>", "<lastmod>soon</lastmod>")


def audit(name: str, target: object, folder: str, size: int, findings: int) -> None:
    reports = ("-o", "report.html", "-o", "report.json")
    cost = measure(*SITECOMB, "audit", target, *reports, folder=folder)
    with Path(folder, "report.json").open() as report:
        summary = json.loads(report.readline().rstrip(",\n") + "}")["summary"]
        written = sum(line.startswith('{"code"') for line in report)
    check((summary["urls"], written) == (size, findings), f"it found {summary['codes']}")
    page = Path(folder, "report.html").stat().st_size / 2**20
    print(f"  {name}: {cost}; {written:,} findings, a page of {page:.2f} MiB")


def write_faulty(folder: str, size: int, each: int) -> None:
    children = range(0, size, each)
    named = "".join(f"<sitemap><loc>https://shop.test/{n}.xml</loc></sitemap>" for n in children)
    Path(folder, "sitemap.xml").write_text(f"<sitemapindex {XMLNS}>{named}</sitemapindex>")
    for first in children:
        entries = "".join(
            f"<url><loc>https://shop.test/tea/{n}</loc>{FAULTS[n % 3]}</url>"
            for n in range(first, min(first + each, size))
        )
        lastmod = f"<lastmod>{2000 + first % 7}</lastmod>"
        again = f"<url><loc>https://shop.test/tea/{first}</loc>{lastmod}</url>"
        Path(folder, f"{first}.xml").write_text(f"<urlset {XMLNS}>{entries}{again}</urlset>")


def main() -> None:
    arguments = argparse.ArgumentParser(description=__doc__)
    arguments.add_argument("sizes", type=int, nargs="*", default=[10**5, 10**6], metavar="URLS")
    for size in arguments.parse_args().sizes:
        print(f"{size:,} URLs")
        with hosting([Site(size)]) as host, tempfile.TemporaryDirectory() as folder:
            audit("valid", host.urls[0], folder, size, findings=0)
        with tempfile.TemporaryDirectory() as folder:
            write_faulty(folder, size, each=20)
            audit("faulty, 20 to a sitemap", "sitemap.xml", folder, size, size + size // 20)


if __name__ == "__main__":
    main()
