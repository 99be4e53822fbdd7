import html
import re
import signal
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

import sitecomb
from sitecomb.crawler import notices
from sitecomb.store import failures
from tests.support.receivers import SECRET, Inbox, mail_server
from tests.support.running import codes, crawl, launch, run, wait_until
from tests.support.server import Reply, Site
from tests.support.stores import dump, on_both_databases

DATA = {"price:number": "css:b"}
HOSTILE = (
    "@everyone <!channel> <@U1> #general <b>B</b> [a](http://evil.test) *a* _b_ `c` ~~d~~ ||e||"
    " :smile: &lt;f&gt; $$g$$ evil.test"
)


@pytest.fixture
def inbox(elsewhere):
    return Inbox(elsewhere)


@pytest.fixture
def night(nightly, inbox):
    """Crawl, and give the titles of the notices that came."""

    def crawl(**options):
        nightly(**{"notify": inbox.url, "data": DATA} | options)
        return inbox.titles()

    return crawl


def sell(site, path, price):
    site.page(path, f"The {path[1:]} costs <b>{price}</b> today.", title=path[1:].title())


@pytest.mark.slow
@on_both_databases
def test_changes_are_told_once_and_a_quiet_night_sends_nothing(site, nightly, night, inbox, db):
    site.publish(["/kettle", "/pot", "/guide", "/offer", "/old"])
    sell(site, "/kettle", 30)
    sell(site, "/pot", 12)
    assert night() == ["5 added"]
    assert night() == []

    site.sitemap(["/kettle", "/pot", "/guide", "/new", "/old"])
    site.page("/guide", "Now with more steps.")
    site.page("/new")
    site.redirect("/old", "/new")
    sell(site, "/kettle", 28.5)
    sell(site, "/pot", 18)
    nightly()  # Another job, with no data, is the first to see them.
    nightly(notify=inbox.url, data=DATA)

    (post,) = inbox.take()
    assert post["title"] == f"{site.authority}: 3 changed, 1 added, 1 moved, 1 removed"
    assert post["message"].replace(site.url, "").splitlines() == [
        "Changed (3)",
        *("• Pot: price 12 → 18 (+6, +50.0%)", "  /pot"),
        *("• Kettle: price 30.00 → 28.50 (-1.50, -5.0%)", "  /kettle"),
        *("• Page /guide: content", "  /guide"),
        *("", "Added (1)", "• Page /new", "  /new"),
        *("", "Moved (1)", "• Page /old", "  /new"),
        *("", "Removed (1)", "• Page /offer: unlisted", "  /offer"),
    ]
    assert night() == []
    assert SECRET not in repr(dump(db))


@pytest.mark.slow
@on_both_databases
def test_pages_that_begin_to_fail_are_held_and_recover(site, nightly, night, inbox, monkeypatch):
    monkeypatch.setattr(failures, "_SCAN_BATCH", 3)
    paths = [f"/{n}" for n in range(10)]
    site.publish(paths)
    night()
    site.routes["/1"] = site.routes["/2"] = Reply(status=500)
    nightly()
    assert night() == ["2 failing"]
    site.routes["/1"] = Reply(status=403)
    assert night() == []

    site.page("/2")
    site.routes["/3"] = Reply(status=500)
    nightly()
    site.routes["/2"] = Reply(status=500)
    site.page("/3")
    assert night() == []  # All is as it was at the last notice.

    site.routes |= dict.fromkeys(paths[:7], Reply(status=404))
    nightly(notify=inbox.url, data=DATA)
    (post,) = inbox.take()
    assert (post["title"].partition(": ")[2], post["type"]) == ("7 removals held", "warning")
    assert "7 removals of 10 pages held as too many" in post["message"]
    assert night() == []
    site.publish(paths)
    assert night() == ["7 recovered"]
    assert night() == []


@pytest.mark.slow
def test_a_receiver_hears_only_of_its_own_pages(site, nightly, night):
    site.publish(["/shop/a", "/blog/a", "/blog/b"])
    assert night(include="/shop/**") == ["1 added"]
    site.routes["/blog/a"] = Reply(status=500)
    site.page("/blog/b", "Edited.")
    nightly()
    assert night(include="/shop/**") == []


@pytest.mark.slow
def test_news_waits_for_a_receiver_that_fails_and_its_url_is_never_shown(site, inbox):
    site.publish(["/a"])
    with Site() as second:
        other, inbox.status = Inbox(second), 403
        flags = ["--notify", inbox.url, "--notify", other.url, "--summary", "summary.json"]
        result = run("crawl", site.url, "--delay", 0, *flags)
        assert (result.returncode, other.titles()) == (3, ["1 added"])
        assert "the JSON notice failed with HTTP 403; its news waits" in result.stderr
        assert SECRET not in result.stderr + result.stdout + Path("summary.json").read_text()

        inbox.status = 200
        assert run("crawl", site.url, "--delay", 0, *flags).returncode == 0
        assert (inbox.titles(), other.titles()) == (["1 added"], [])
    assert [each.complete for each in sitecomb.runs()] == [False, True]


@pytest.mark.slow
@pytest.mark.parametrize("url", [SECRET, f"nosuch://{SECRET}", f"slack://{SECRET}/", ""])
def test_a_bad_url_is_refused_at_once_without_being_shown(site, url):
    result = run("crawl", site.url, "--notify", url)
    assert (result.returncode, site.requests) == (2, [])
    assert "--notify must be one Apprise URL" in result.stderr
    assert SECRET not in result.stderr


@pytest.mark.slow
def test_a_run_that_fails_is_told_whatever_the_cause(site, inbox, dead_port, monkeypatch):
    site.publish(["/a"])
    dead = f"http://127.0.0.1:{dead_port}"
    with pytest.raises(sitecomb.FetchError):
        crawl(dead, notify=inbox.url)
    (post,) = inbox.take()
    assert (post["title"], post["type"]) == (f"127.0.0.1:{dead_port}: the run failed", "failure")

    monkeypatch.setenv("SITECOMB_NOTIFY", inbox.url)
    Path("other.db").write_text("url,title\n" * 99)
    for arguments, cause in [
        ([dead, "--retries", 0], "refused"),
        ([site.url, "--db", "other.db"], "is not a sitecomb store"),
        ([site.url, "-o", "other.db/pages.csv"], "cannot write"),
        (["--urls", "lost.xlsx"], "No such file"),
        ([site.url, "-o", f"postgresql://user:{SECRET}@127.0.0.1/db"], "cannot tell how"),
    ]:
        assert run("crawl", *arguments).returncode in (1, 2)
        (post,) = inbox.take()
        assert post["title"].endswith(": the run failed")
        assert cause in post["message"]
        assert SECRET not in post["message"]

    Path("sites.txt").write_text(f"{site.url}\n{dead}\n")
    run("crawl", "--sites", "sites.txt", "--delay", 0, "--retries", 0)
    assert [post["title"] for post in inbox.take()] == ["2 sites: 1 site failed, 1 added"]


@pytest.mark.slow
def test_a_list_gets_one_notice_and_a_dead_host_is_told_once(site, inbox, dead_port):
    sell(site, "/kettle", 30)
    rows = f"SKU,URL\n007,{site.url}/kettle\n008,http://127.0.0.1:{dead_port}/pot\n"
    Path("products.csv").write_text(rows)
    for price in (30, 30, 27):
        sell(site, "/kettle", price)
        list(sitecomb.crawl(urls="products.csv", db="s.db", notify=inbox.url, data=DATA, retries=0))
    first, last = inbox.take()
    assert first["title"] == "products.csv: 1 failing, 1 added"
    assert "• 007 Kettle: price 30 → 27 (-3, -10.0%)" in last["message"]


@pytest.mark.slow
def test_watch_sends_mail(site):
    site.sitemap(["/kettle"])
    sell(site, "/kettle", 30)
    with mail_server() as mailbox:
        flags = ["--every", "1s", "--notify", mailbox.url, "--data", "price=css:b"]
        with launch("watch", site.url, *flags, "-o", "pages.jsonl") as watching:
            try:
                wait_until(lambda: mailbox)
                site.page(
                    "/kettle", "The kettle costs <b>27</b> today.", title=html.escape(HOSTILE)
                )
                wait_until(lambda: len(mailbox) > 1)
            finally:
                watching.send_signal(signal.SIGTERM)
                watching.communicate()
    assert [mail["Subject"].partition(": ")[2] for mail in mailbox] == ["1 added", "1 changed"]
    body = html.unescape(mailbox[1].get_body().get_content()).replace("\xa0", " ")
    assert "price 30 → 27 (-3, -10.0%)" in body
    assert set(re.findall(r"<(\w+)", body)) <= {"br"}


@pytest.mark.slow
def test_a_sites_text_reaches_a_chat_as_text(site, nightly, elsewhere, inbox):
    path = "/@all/_a_/(b)*c*~d"
    site.sitemap([path])
    for text in ("Plain", HOSTILE):
        site.page(path, f"<b>{html.escape(text)}</b>", title=html.escape(text))
        nightly(notify=f"mmost://{elsewhere.authority}/{SECRET}", data="note=css:b")
    text = inbox.take()[1]["text"]
    assert "＠everyone ‹!channel›" in text
    assert f"{site.url}/%40all/%5Fa%5F/%28b%29%2Ac%2A%7Ed" in text.replace("\\", "")
    assert not set(text) & set("@<[*`~|")


@pytest.mark.parametrize("text", [*HOSTILE.split(), "**a**", "\\*", "![a](b)", "a\n# b\u202e"])
def test_plain_text_is_no_markup_mention_or_link(text):
    line = f"• {notices.plain(text)}"
    (paragraph,) = [each for each in MarkdownIt("js-default").parse(line) if each.children]
    assert [(each.type, each.content) for each in paragraph.children] == [("text", line)]
    assert line.isprintable()
    assert not re.search(r"[@#<|]|:\w+:|://|\$\$|\w\.test", line)


@pytest.mark.parametrize("text", ["Tea & cups: 2 for $4.50, 12:30 (new!)", "green_tea 50% 緑茶"])
def test_ordinary_text_is_left_as_it_is(text):
    assert notices.plain(text) == text


@pytest.mark.slow
def test_a_notice_of_many_changes_is_short(site, nightly, inbox):
    site.publish([f"/{n}/{'long-' * 30}" for n in range(70)])
    assert codes(nightly(notify=inbox.url)[1]) == []
    (post,) = inbox.take()
    assert len(post["title"] + post["message"]) <= notices.MAX_LENGTH
    *_, rest = lines = [line for line in post["message"].splitlines() if line[0] == "•"]
    assert rest == f"• and {71 - len(lines)} more"
