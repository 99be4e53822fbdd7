"""Every bound here is a least time, so a slow machine cannot fail them."""

import asyncio
import contextlib
import time
from email.utils import formatdate

import aiohttp
import pytest

import sitecomb
from sitecomb.core.stats import RunStats
from sitecomb.discovery.discover import list_urls
from sitecomb.discovery.seed import SeedUrl
from sitecomb.net.session import Session
from sitecomb.net.throttle import Throttle, retry_after
from sitecomb.options.runs import UrlsOptions
from tests.support.running import crawl, outcomes
from tests.support.server import Reply

PAGES = [f"/{n}" for n in range(6)]


def seconds_to_crawl(site, **options):
    started = time.monotonic()
    pages, _ = crawl(site.url, **options)
    assert {page.change for page in pages.values()} == {"added"}
    return site.requests[-1].time - started


@pytest.mark.slow
@pytest.mark.parametrize(("crawl_delay", "delay"), [(0.25, 0.01), (0.01, 0.25)])
def test_the_larger_delay_spaces_the_starts(site, crawl_delay, delay):
    site.robots(f"Crawl-delay: {crawl_delay}")
    site.publish(PAGES)
    assert seconds_to_crawl(site, delay=delay) >= 0.25 * (len(site.requests) - 1)


@pytest.mark.slow
def test_a_request_that_is_slow_to_connect_does_not_crowd_the_next(site, monkeypatch):
    site.publish(PAGES[:2])
    site.routes["/sitemap.xml"].headers["Connection"] = "close"
    connect, sent = aiohttp.TCPConnector.connect, []

    async def slowly(*arguments, **keywords):
        if site.requested[-1:] == ["/sitemap.xml"] and not sent:
            await asyncio.sleep(0.25)
            sent.append(time.monotonic())
        return await connect(*arguments, **keywords)

    monkeypatch.setattr(aiohttp.TCPConnector, "connect", slowly)
    crawl(site.url, delay=0.3)
    assert site.requests[-1].time - sent[0] >= 0.3


def test_a_crawl_delay_of_hours_must_be_accepted_by_name(site):
    site.robots("Crawl-delay: 86400")
    with pytest.raises(sitecomb.FetchError, match="`delay` to 86400"):
        crawl(site.url)


@pytest.mark.slow
@pytest.mark.parametrize("concurrency", [1, 4])
def test_concurrency(site, concurrency):
    site.publish(PAGES)
    for path in PAGES:
        site.routes[path].wait = 0.2
    crawl(site.url, concurrency=concurrency)
    assert site.most_in_flight == concurrency


@pytest.mark.slow
@pytest.mark.parametrize("status", [429, 503])
def test_retry_after_holds_back_the_whole_host(site, status):
    site.publish(PAGES)
    site.routes["/0"] = [Reply(status=status, headers={"Retry-After": "1"}), site.routes["/0"]]
    seconds_to_crawl(site, concurrency=1, retries=1)
    refused, following = site.requests[3:5]
    assert refused.status == status
    assert following.time - refused.time >= 1


@pytest.mark.slow
@pytest.mark.parametrize("status", [429, 503])
def test_a_refusal_slows_the_requests_after_it(site, status):
    site.publish(PAGES)
    site.routes["/0"] = Reply(status=status)
    crawl(site.url, concurrency=1)
    assert site.requests_for("/5")[0].time - site.requests_for("/0")[0].time >= 0.6


@pytest.mark.slow
def test_retries_back_off_and_end(site):
    site.publish(["/a", "/broken", "/forbidden"])
    site.routes |= {"/broken": Reply(status=500), "/forbidden": Reply(status=403)}
    pages, summary = crawl(site.url, retries=2)
    first, second, third = (request.time for request in site.requests_for("/broken"))
    assert second - first >= 0.5
    assert third - second >= 1
    assert len(site.requests_for("/forbidden")) == 1
    assert (pages["/broken"].status, summary.failed, summary.complete) == (500, 2, False)


def test_a_retry_after_of_days_fails_the_page_and_not_the_run(site):
    site.publish(["/busy", "/a"])
    site.routes["/busy"] = Reply(status=503, headers={"Retry-After": "999999"})
    assert outcomes(crawl(site.url, retries=2)[0]) == {"/busy": "failed retry-later", "/a": "added"}


@pytest.mark.parametrize("front_page", [200, 502])
def test_a_host_that_is_down_is_spared_but_a_broken_section_is_not_mistaken_for_it(
    site, front_page
):
    broken = [f"/broken/{n}" for n in range(80)]
    site.publish([*broken, "/last"])
    site.routes |= dict.fromkeys(broken, Reply(status=502))
    site.routes["/"] = Reply(status=front_page)
    pages, _ = crawl(site.url)
    assert pages["/last"].reason == (None if front_page == 200 else "host-down")


@pytest.mark.slow
def test_each_request_is_made_under_a_lease_on_its_host(site):
    site.publish(PAGES)
    held = []

    class Keeper:
        @contextlib.asynccontextmanager
        async def hold(self, name, pace):
            before = len(site.requests)
            if not held:
                pace.pause(0.5)
            try:
                yield
            finally:
                held.append((name, pace.gap, len(site.requests) - before))

    async def walk():
        options, network = UrlsOptions(delay=0.05, concurrency=1), Session(lease=Keeper())
        return [
            batch
            async for batch in list_urls(SeedUrl.parse(site.url), options, RunStats(), network)
        ]

    assert asyncio.run(walk())
    assert held[0] == (site.authority, 0.05, 0), "a request that is put off lets go"
    assert [each for each in held if each[2]] == [(site.authority, 0.05, 1)] * len(site.requests)


def test_retry_after_forms():
    assert retry_after("120") == 120
    assert retry_after(formatdate(time.time() + 1000, usegmt=True)) == pytest.approx(1000, abs=60)
    assert retry_after(time.asctime(time.gmtime(time.time() + 1000))) == pytest.approx(1000, abs=60)
    assert retry_after("Wed, 21 Oct 2015 07:28:00 GMT") == 0
    assert retry_after("soon") is None


@pytest.mark.slow
def test_a_host_that_keeps_asking_for_an_hour_is_left_alone(site):
    site.sitemap([f"/{n}" for n in range(30)])
    site.routes["*"] = Reply(status=503, headers={"Retry-After": "3600"})
    site.routes |= {"/robots.txt": Reply(status=404, headers={"Retry-After": "3600"}), "/": Reply()}
    assert crawl(site.url, concurrency=1)[1].failed == 30
    assert len(site.requests) <= 7


def test_the_gap_holds_after_a_request_that_was_held_up_as_it_left():
    async def scenario():
        pace, sent = Throttle(3, 0.05), []

        async def send(held_up):
            await pace.before_sending()
            time.sleep(held_up)  # noqa: ASYNC251 - as when another thread has the interpreter
            sent.append(time.monotonic())

        await asyncio.gather(send(0.06), send(0))
        return sent

    first, second = asyncio.run(scenario())
    assert second - first >= 0.05
