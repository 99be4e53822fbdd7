import os
import signal
import sys

import pytest

import sitecomb
from tests.support.documents import handbook
from tests.support.library import DATE
from tests.support.processes import descendants, is_running
from tests.support.running import QUICK, crawl, launch, outcomes, wait_until

pytestmark = [
    pytest.mark.own_workers,
    pytest.mark.skipif(sys.platform != "linux", reason="finds processes in /proc"),
]

PAGES = [f"/{n}" for n in range(100)]


def workers_of(parent):
    return descendants(parent, b"pages.worker")


@pytest.mark.slow
def test_workers_that_die_cost_nothing_and_none_is_left(site):
    site.publish(PAGES)
    pages = sitecomb.crawl(site.url, **QUICK)
    first = next(pages)
    victims = workers_of(os.getpid())
    for worker in victims:
        os.kill(worker, signal.SIGKILL)
    assert [page.change for page in (first, *pages)] == ["added"] * 100
    assert victims
    assert workers_of(os.getpid()) == []


@pytest.mark.slow
def test_no_worker_outlives_a_killed_crawl(site):
    site.publish(PAGES)
    with launch("crawl", site.url) as process:
        process.stdout.readline()
        workers = workers_of(process.pid)
        process.kill()
    assert workers
    wait_until(lambda: not any(map(is_running, workers)))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("fault", "cause"),
    [("os.abort()", "crashed"), ("re.match('(x*)*y', 'x' * 99)", "took more than 3 s")],
)
def test_a_page_that_crashes_or_hangs_its_worker_costs_only_itself(site, monkeypatch, fault, cause):
    # The real worker, with a fault planted in its converter.
    command = (
        "import os, re; from sitecomb.content import document as d; real = d.parse_document\n"
        "from sitecomb.pages import worker\n"
        f"d.parse_document = lambda b, *a, **k: {fault} if b'/bad' in b else real(b, *a, **k)\n"
        "worker.serve()"
    )
    monkeypatch.setattr("sitecomb.pages.workers.COMMAND", command)
    monkeypatch.setattr("sitecomb.pages.workers.MAX_SECONDS", 3)
    site.publish(["/a", "/bad", "/b"])
    pages, _ = crawl(site.url)
    assert outcomes(pages) == {"/a": "added", "/bad": "failed conversion", "/b": "added"}
    assert cause in pages["/bad"].error


@pytest.mark.slow
def test_a_document_has_longer_than_a_page(site, nightly, monkeypatch):
    site.serve("/a.pdf", handbook(), "application/pdf")
    site.sitemap({"/a.pdf": DATE})
    monkeypatch.setattr("sitecomb.pages.workers.MAX_SECONDS", 0.001)
    assert outcomes(nightly()[0]) == {"/a.pdf": "added"}
    assert "<h2>" in nightly(format="html")[0]["/a.pdf"].content


@pytest.mark.slow
def test_a_page_past_a_limit_fails_with_its_cause(site):
    site.publish(["/a", "/tags"])
    site.serve("/tags", "<p>" * 4_000_000)
    pages, _ = crawl(site.url)
    assert outcomes(pages) == {"/a": "added", "/tags": "failed conversion"}
    assert "tags" in pages["/tags"].error
