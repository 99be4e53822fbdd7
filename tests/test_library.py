import asyncio
import contextlib
import inspect
import sqlite3
import subprocess
import sys
from pathlib import Path

import pytest

import sitecomb


def python(script):
    Path("script.py").write_text(script)
    done = subprocess.run(
        [sys.executable, "-W", "error", "script.py"], capture_output=True, text=True
    )
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


def test_importing_the_parser_loads_no_other_part():
    loaded = python("from sitecomb import entries; import sys; print(*sys.modules)").split()
    assert not {"aiohttp", "sqlalchemy", "selectolax", "click", "asyncio"} & set(loaded)


def test_no_module_shadows_a_public_name():
    modules = {path.stem for path in Path(sitecomb.__file__).parent.iterdir()}
    assert not modules & set(sitecomb.__all__)
    assert all(getattr(sitecomb, name) for name in sitecomb.__all__)


@pytest.mark.slow
def test_a_script_with_no_main_guard_may_leave_a_crawl_half_read(site):
    site.publish([f"/{n}" for n in range(100)])
    script = f"import sitecomb\npages = sitecomb.crawl('{site.url}')\nprint(next(pages).change)"
    assert python(script) == "added\n"


@pytest.mark.slow
def test_the_async_twins_and_the_sync_forms_inside_a_running_loop(site):
    site.publish(["/a", "/b"])
    expected = [site.url + "/a", site.url + "/b"]

    async def main():
        assert [entry.loc async for entry in sitecomb.aurls(site.url, delay=0)] == expected
        async with sitecomb.acrawl(site.url, delay=0) as pages:
            assert sorted([page.url async for page in pages]) == expected
        assert pages.summary.complete
        assert sorted(page.url for page in sitecomb.crawl(site.url, delay=0)) == expected

    asyncio.run(main())


def test_the_library_leaves_no_file_behind(site, tmp_path):
    site.publish(["/a"])
    assert len(list(sitecomb.crawl(site.url, delay=0))) == 1
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"max_page": 1}, "did you mean max_pages"),
        ({"max_pages": 0}, "max_pages must be a whole number, 1 or more, not 0"),
        ({"delay": "nan"}, "delay must be a number of seconds"),
        ({"since": "01/02/2024"}, "since must be a date"),
        ({"format": "pdf"}, "format must be one of markdown, text, html"),
        ({"header": "X-Key: a\r\nHost: b"}, "header must look like"),
        ({"auth": "token"}, "auth must look like"),
        ({"proxy": "ftp://127.0.0.1"}, "proxy must be an http, https, socks4 or socks5 URL"),
        ({"insecure": "no"}, "insecure must be true or false"),
    ],
)
def test_a_bad_option_is_refused_at_the_call(site, options, message):
    with pytest.raises(sitecomb.OptionsError, match=message):
        sitecomb.crawl(site.url, **options)


@pytest.mark.slow
def test_editors_and_type_checkers_see_the_options():
    assert inspect.signature(sitecomb.crawl).parameters["concurrency"].default == 3
    Path("use.py").write_text(
        "import sitecomb\n"
        "next(sitecomb.crawl('example.com', max_pages=5, include=['/a'])).title\n"
        "sitecomb.urls('example.com', max_page=5)\n"
    )
    # With the project's settings, mypy finds the package in the cache that its own check left.
    command = [sys.executable, "-m", "mypy", Path("use.py").resolve()]
    checked = subprocess.run(command, capture_output=True, text=True, cwd=Path(__file__).parents[1])
    errors = [line for line in checked.stdout.splitlines() if "error:" in line]
    assert len(errors) == 1
    assert 'use.py:3: error: Unexpected keyword argument "max_page"' in errors[0]


@pytest.mark.slow
def test_an_async_crawl_may_be_left_half_read_or_waited_for_twice(site):
    site.publish([f"/{n}" for n in range(100)])
    script = f"""
import asyncio, contextlib, sitecomb
async def main():
    async for page in sitecomb.acrawl('{site.url}'):
        break
    global kept
    kept = sitecomb.aurls('{site.url}')
    with contextlib.suppress(TimeoutError):
        await asyncio.wait_for(anext(kept), 0.01)
    print((await anext(kept)).loc)
asyncio.run(main())
"""
    assert python(script) == site.url + "/0\n"


@pytest.mark.slow
def test_a_locked_store_does_not_block_the_callers_loop(site):
    site.publish(["/a"])
    list(sitecomb.crawl(site.url, db="s.db", delay=0))

    async def crawl():
        return [page.change async for page in sitecomb.acrawl(site.url, db="s.db", delay=0)]

    async def main():
        with contextlib.closing(sqlite3.connect("s.db")) as other:
            other.execute("BEGIN IMMEDIATE")
            crawling = asyncio.create_task(crawl())
            # Only this loop frees the lock, so a crawl that blocked it would wait in vain.
            await asyncio.sleep(0.5)
            assert not crawling.done()
        return await crawling

    assert asyncio.run(main()) == ["unchanged"]


@pytest.mark.slow
def test_a_site_can_be_crawled_again_at_once_after_a_break(site):
    site.publish([f"/{n}" for n in range(40)])

    async def main():
        for _ in range(3):
            async for _page in sitecomb.acrawl(site.url, db="s.db", delay=0):
                break
        return [page async for page in sitecomb.acrawl(site.url, db="s.db", delay=0)]

    assert [page.change for page in asyncio.run(main())] == ["added"] * 40


def test_the_types_that_public_functions_return_are_public(site):
    site.publish(["/a"])
    runs = [sitecomb.crawl(site.url, db="s.db", delay=0), sitecomb.audit(site.url, delay=0)]
    records = [record for run in runs for record in run]
    records += [*sitecomb.changes("s.db", diff=True), *sitecomb.search("page", "s.db")]
    runs += [sitecomb.urls(site.url), sitecomb.acrawl(site.url), sitecomb.aaudit(site.url)]
    for each in [*records, *runs, *(run.summary for run in runs), sitecomb.extract("<p>Tea")]:
        assert getattr(sitecomb, type(each).__name__) is type(each)
