"""The CPU time and memory of `history` and of the report of changes, and the report in Chromium.

python benchmarks/monitoring.py [PAGES [RUNS]]

Every page of a shop changes its price and a sentence in every run. The store is written directly.
The files are left in the current folder.
"""

import os
import random
import shutil
import subprocess
import sys
from pathlib import Path

from playwright.sync_api import sync_playwright

from sitecomb.content.fingerprint import fingerprint
from sitecomb.core.urls import url_digest
from sitecomb.discovery.seed import SeedUrl
from sitecomb.store.connect import open_store
from sitecomb.store.pages import Outcome, SitePages
from sitecomb.store.positions import RunEnd, finish_runs
from sitecomb.store.rows import Extracted, PageState, StoredPage
from sitecomb.store.sites import begin_run, register_site

SHOP = "https://shop.test"
WORDS = "tea pot leaf water cup steep warm green clay iron glaze spout lid pour brew".split()  # noqa: SIM905


def version(number: int, run: int) -> Extracted:
    dice = random.Random(number)
    price = round(dice.uniform(5, 90) * random.Random(f"{number} {run}").uniform(0.8, 1.2), 2)
    paragraphs = [" ".join(dice.choices(WORDS, k=50)) for _ in range(6)]
    paragraphs[3] += f" Ships in {run + 2} days."
    title, data = f"Product {number}", {"price": price}
    content = "\n\n".join([f"# {title}", f"£{price:.2f}", *paragraphs])
    return Extracted(fingerprint(title, content, {}, data), "", title, {}, data, content)


def write_store(db: str, pages: int, runs: int) -> None:
    with open_store(db) as store:
        site_id = register_site(store, SeedUrl.parse(SHOP).origin)
        for number in range(runs):
            run = begin_run(store, site_id, "")
            stored = SitePages(store, run)
            for start in range(0, pages, 500):
                urls = {n: f"{SHOP}/products/{n}" for n in range(start, min(start + 500, pages))}
                known, outcomes = stored.load([*map(url_digest, urls.values())]), []
                for n, url in urls.items():
                    state = PageState(url_digest(url), url, status=200)
                    before = known.get(state.key) or StoredPage(PageState(state.key, url))
                    change = "changed" if before.version else "added"
                    page = StoredPage(state, version(n, number))
                    outcomes.append(Outcome(change, page, before, replaced=before.version))
                stored.save(outcomes)
            finish_runs(store, [RunEnd(run, [], [], {})])


def measure(*arguments: str) -> None:
    command = subprocess.Popen([sys.executable, "-m", "sitecomb", *arguments])
    _, status, usage = os.wait4(command.pid, 0)
    command.returncode = status
    assert status == 0
    seconds, size = usage.ru_utime + usage.ru_stime, Path(arguments[-1]).stat().st_size
    memory = usage.ru_maxrss / 1024
    print(f"{' '.join(arguments)}: {seconds:.1f} s, {memory:.0f} MiB, writes {size / 1e6:.1f} MB")


def measure_in_chromium(path: Path) -> None:
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.set_default_timeout(0)
        session, spent = page.context.new_cdp_session(page), 0.0
        session.send("Performance.enable", {"timeDomain": "threadTicks"})
        for name, act in {
            "opening": lambda: page.goto(path.resolve().as_uri()),
            "the first filter": lambda: page.fill("#search", "product 77"),
            "the next filter": lambda: page.fill("#search", "product 8"),
        }.items():
            act()
            page.evaluate("new Promise(done => requestAnimationFrame(() => setTimeout(done)))")
            metrics = session.send("Performance.getMetrics")["metrics"]
            total = next(each["value"] for each in metrics if each["name"] == "TaskDuration")
            print(f"Chromium, {name}: {total - spent:.2f} s")
            spent = total


def main(pages: int = 10_000, runs: int = 10) -> None:
    db = f"shop-{pages}-{runs}.db"
    if not Path(db).exists():
        write_store(db, pages, runs)
    measure("history", "--db", db, "-o", "history.jsonl")
    measure("history", "--db", db, "-o", "history.xlsx")
    measure("changes", "--db", db, "-o", "report.html")
    measure_in_chromium(Path("report.html"))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
