"""Runs against a misbehaving site, with kills between, must converge on the clean result.

FAULT_SEEDS=100-150 runs those seeds in place of the usual ones.
"""

import asyncio
import contextlib
import gzip
import os
import random
import signal
from pathlib import Path

import pytest

import sitecomb
from sitecomb.core.stats import RunStats
from sitecomb.crawler.job import Job
from sitecomb.crawler.run import crawl_sites
from sitecomb.discovery.seed import SeedUrl
from sitecomb.net import hosts, throttle
from sitecomb.options.runs import CrawlOptions
from sitecomb.pages.workers import Workers
from tests.support.faulty import FAULTS, FaultySite
from tests.support.running import by_path, codes, launch, read_jsonl
from tests.support.server import tag_of

FIRST, _, LAST = (os.environ.get("FAULT_SEEDS") or "0-2").partition("-")
SEEDS = range(int(FIRST), int(LAST or FIRST) + 1)
WAYS = ["sitemaps", "links", "calendar"]
LIMITS = {
    "delay": 0,
    "timeout": 0.5,
    "max_page_bytes": 200_000,
    "max_sitemap_bytes": 200_000,
    "max_similar_pages": 20,
}
MOST_RUNS = 60
HANG_SECONDS = 100
CHILDREN = ["/first.xml", "/second.xml.gz", "/third.txt", "/last.xml"]


class Shop:
    """What the site truly holds."""

    def __init__(self, site, way, dice):
        self.site, self.way, self.dice = site, way, dice
        self.texts = {f"/p/{n}": f"The first text of page {n}." for n in range(16)}
        self.child_of = {path: CHILDREN[n % 4] for n, path in enumerate(self.texts)}
        self.dates = dict.fromkeys(list(self.texts)[::3], "2024-01-01")
        self.publish()

    def edit(self):
        """Returns the pages that have gone."""
        *edited, deleted, dropped = self.dice.sample(sorted(self.texts)[1:], 6)
        for path in edited:
            self.texts[path] += " And more."
            self.dates[path] = self.dates.get(path) and "2024-02-02"
        self.texts |= {"/p/new": "A new page.", "/p/newer": "A newer one."}
        self.child_of |= {"/p/new": CHILDREN[1], "/p/newer": CHILDREN[2]}
        del self.texts[deleted], self.texts[dropped], self.site.routes[deleted]
        if self.way != "sitemaps":
            del self.site.routes[dropped]
        self.publish()
        return {deleted, dropped}

    def page_moves(self):
        """From the last sitemap, which is about to be read, to the first, which has been."""
        path = next(path for path in self.texts if self.child_of[path] == CHILDREN[-1])
        self.child_of[path] = CHILDREN[0]
        self.publish()

    def publish(self):
        site, paths = self.site, list(self.texts)
        site.page(
            "/", links=[paths[0], "/private", "/old", *["/calendar"] * (self.way == "calendar")]
        )
        site.page("/private")
        site.redirect("/old", paths[0])
        for n, path in enumerate(paths):
            site.page(path, self.texts[path], etag=n % 4, links=paths[3 * n + 1 : 3 * n + 4])
        if self.way != "sitemaps":
            site.robots("Disallow: /private")
            return
        site.robots("Disallow: /private", "Sitemap: /index.xml")
        site.index(CHILDREN, at="/index.xml")
        for child in CHILDREN:
            listed = {p: self.dates.get(p) for p in paths if self.child_of[p] == child}
            is_text = child.endswith(".txt")
            text = "".join(f"{site.url}{p}\n" for p in listed) if is_text else site.urlset(listed)
            body = gzip.compress(text.encode()) if child.endswith(".gz") else text
            kind = "text/plain" if is_text else "application/xml"
            site.serve(child, body, kind, ETag=tag_of(text), Last_Modified=site.date(1))


def essence(pages):
    """But for the calendar, which has no whole to compare."""
    return {
        path: (page.title, page.content, page.final_url)
        for path, page in by_path(pages).items()
        if page.content and not path.startswith("/calendar")
    }


class Trial:
    def __init__(self, site, way, seed, workers):
        self.workers, self.kills = workers, 0
        self.site, self.way, self.dice = site, way, random.Random(seed)
        self.shop = Shop(site, way, self.dice)
        self.known = set()
        """Every version of a page that the site has truly had."""
        self.stored = {}

    def converge(self, gone=frozenset()):
        clean = self.clean_result()
        self.known |= clean.items()
        removed, self.kills = [], 0
        for number in range(MOST_RUNS):
            if not self.kills or self.dice.random() < 0.1:
                removed += self.kill_a_run()
                self.check_store(gone)
            if number == 0 and self.way == "sitemaps":
                self.site.on_request[CHILDREN[-1]] = self.shop.page_moves
            if number == 1:
                self.site.robots_outage = self.dice.randint(1, 4)
            pages, summary = self.run(db="sitecomb.db")
            self.check_store(gone)
            removed += by_path(page for page in pages if page.change == "removed")
            assert set(removed) <= gone, "a false removal"
            losses = [p for p in summary.problems if p.lossy and "/calendar" not in (p.url or "")]
            assert not (summary.complete and self.way == "calendar")
            if summary.complete or ("endless-links" in codes(summary) and not losses):
                assert essence(pages) == self.stored == clean, codes(summary)
                assert sorted(removed) == sorted(gone)
                if self.kills and self.site.fired.keys() > {*FAULTS, "robots_outage"}:
                    return
        pytest.fail(f"{MOST_RUNS} runs have not converged")

    def clean_result(self):
        share, self.site.share, self.site.robots_outage = self.site.share, 0, 0
        pages, summary = self.run(timeout=30)
        self.site.share = share
        assert summary.complete == (self.way != "calendar")
        clean = essence(pages)
        assert clean.keys() - {"/"} == self.shop.texts.keys()
        return clean

    def run(self, **options):
        """What `sitecomb.crawl` does, but with workers that are running already."""
        job = Job(SeedUrl.parse(self.site.url), CrawlOptions(**LIMITS | options), RunStats())
        pages = []

        async def take_all():
            async for batch in crawl_sites([job], workers=self.workers):
                pages.extend(batch)

        with contextlib.suppress(sitecomb.FetchError):
            asyncio.run(asyncio.wait_for(take_all(), HANG_SECONDS))
        return pages, job.stats.summary

    def kill_a_run(self):
        """Returns the removals that it delivered, if it ended before its time came."""
        flags = [f"--{name.replace('_', '-')}={value}" for name, value in LIMITS.items()]
        moment = len(self.site.requests) + self.dice.randint(2, 30)
        with launch("crawl", self.site.url, *flags, "-o", "pages.jsonl") as process:
            self.site.on_request[moment] = process.kill
            try:
                assert "Traceback" not in process.communicate(timeout=HANG_SECONDS)[1]
            finally:
                process.kill()
        self.site.on_request.pop(moment, None)
        self.kills += process.returncode == -signal.SIGKILL
        output = Path("pages.jsonl")
        records = read_jsonl(output) if output.exists() else []
        output.unlink(missing_ok=True)
        return [r["url"].removeprefix(self.site.url) for r in records if r["change"] == "removed"]

    def check_store(self, gone):
        before, self.stored = self.stored, essence(sitecomb.export())
        assert before.keys() - self.stored.keys() <= gone, "a false removal"
        assert not self.stored.items() - self.known, "a false change"


@pytest.mark.slow
@pytest.mark.parametrize("seed", SEEDS)
def test_runs_converge_on_the_clean_result(seed, monkeypatch):
    monkeypatch.setattr(hosts, "FIRST_BACKOFF", 0.01)
    monkeypatch.setattr(throttle, "FIRST_PENALTY", 0.002)
    way = WAYS[seed % len(WAYS)]
    with FaultySite(seed) as site, contextlib.closing(Workers()) as workers:
        trial = Trial(site, way, seed, workers)
        trial.converge()
        trial.converge(gone=trial.shop.edit())
    special = {"sitemaps": {"page_moves"}, "links": set(), "calendar": {"calendar"}}[way]
    assert site.fired.keys() == {*FAULTS, "robots_outage", "kill", *special}
