import asyncio
import contextlib
import functools
import os
import resource
import threading
import time
from pathlib import Path

import pytest

from sitecomb.pages.bounded_map import bounded_map
from sitecomb.pages.workers import FairQueue, Share, Workers
from tests.support.running import read_jsonl, run
from tests.support.server import Reply, Site, html


@pytest.fixture
def sites():
    with contextlib.ExitStack() as stack:
        sites = [stack.enter_context(Site()) for _ in range(40)]
        for site in sites:
            site.publish(["/a"])
        Path("sites.txt").write_text("\n".join(site.url for site in sites))
        yield sites


def crawl_all(*, open_files):
    flags = ["--sites", "sites.txt", "-o", "p.jsonl", "--delay", 0, "--retries", 0]
    result = run("crawl", *flags, "--timeout", 100, limits={resource.RLIMIT_NOFILE: open_files})
    assert result.returncode == 0, result.stderr
    return [record["change"] for record in read_jsonl("p.jsonl")]


@pytest.mark.slow
def test_slow_sites_hold_up_no_other_even_where_few_files_may_be_open(sites):
    *slow, last = sites
    reached, in_time = threading.Event(), []
    last.routes["/a"] = lambda handler: reached.set() or Reply(html("A"))
    for site in slow:
        site.routes["/a"] = lambda handler: in_time.append(reached.wait(60)) or Reply(html("A"))
    assert crawl_all(open_files=(40, 2048)) == ["added"] * 40
    assert in_time == [True] * 39


@pytest.mark.slow
def test_sites_take_turns_where_that_limit_cannot_be_raised(sites):
    for site in sites:
        site.publish(["/a", "/b", "/c"])
        for path in ("/a", "/b", "/c"):
            site.routes[path].wait = 0.1
    assert crawl_all(open_files=(100, 100)) == ["added"] * 120


@pytest.mark.slow
def test_many_sites_hold_few_pages_each():
    held = []

    async def jobs():
        for _ in range(30):
            yield hold

    async def hold():
        held.append(held[-1] + 1 if held else 1)
        await asyncio.sleep(0)

    async def crawl():
        async for batch in bounded_map(jobs(), concurrency=3):
            held.append(held[-1] - len(batch))

    async def crawl_all():
        await asyncio.gather(*(crawl() for _ in range(200)))

    asyncio.run(crawl_all())
    assert (len(held) > 6000, held[-1]) == (True, 0)
    assert 200 * 3 <= max(held) < 200 * 8  # Alone, each would hold 16.


def test_a_site_of_heavy_pages_gets_no_more_time_than_one_of_light_pages():
    turns, heavy, light = FairQueue(), Share(), Share()
    for share, seconds in [(heavy, 3)] * 3 + [(light, 1)] * 6:
        turns.put(share, seconds)
    served = []
    for _ in range(9):
        share, seconds = turns.take()
        turns.charge(share, seconds)
        served.append(seconds)
    assert served == [3, 1, 1, 1, 3, 1, 1, 1, 3]


@pytest.mark.slow
def test_a_page_does_not_wait_behind_another_sites_backlog():
    busy = Share()
    with contextlib.closing(Workers(size=1)) as workers:
        backlog = [workers.submit(functools.partial(time.sleep, 1), busy) for _ in range(100)]
        assert workers.submit(os.getpid, Share()).result() != os.getpid()
        assert not backlog[-1].done()
    assert backlog[-1].cancelled()
