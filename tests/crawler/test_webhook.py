import hashlib
import hmac
import json

import pytest

from tests.support.running import codes
from tests.support.server import Reply
from tests.support.stores import dump, on_both_databases


@pytest.fixture
def receiver(elsewhere):
    """Keeps each post in `posts`, and answers with the next of `statuses`, or else 200."""
    elsewhere.posts, elsewhere.statuses, elsewhere.headers = [], [], {}
    elsewhere.hook = elsewhere.url + "/t0ken"

    def receive(handler):
        elsewhere.posts.append(handler.rfile.read(int(handler.headers["Content-Length"])))
        status = elsewhere.statuses.pop(0) if elsewhere.statuses else 200
        return Reply(status=status, headers=elsewhere.headers)

    elsewhere.routes["/t0ken"] = receive
    return elsewhere


def batches(receiver):
    return [json.loads(post) for post in receiver.posts]


@pytest.mark.slow
def test_changes_are_posted_signed_and_in_bounded_batches(site, nightly, receiver):
    site.publish([f"/{n}" for n in range(130)])
    for path, words in {"/127": 150_000, "/128": 150_000, "/129": 300_000}.items():
        site.page(path, "word " * words)
    for _ in range(2):
        nightly(webhook=receiver.hook, webhook_secret="s3cret", header="X-Key: site-only")

    pages = [page for batch in batches(receiver) for page in batch["pages"]]
    assert sorted(page["url"] for page in pages) == sorted(f"{site.url}/{n}" for n in range(130))
    assert [page["url"] for page in pages if page["content"] is None] == [site.url + "/129"]
    assert max(len(batch["pages"]) for batch in batches(receiver)) == 100
    assert max(map(len, receiver.posts)) < 2**20
    assert len({batch["id"] for batch in batches(receiver)}) == len(receiver.posts)
    for body, request in zip(receiver.posts, receiver.requests, strict=True):
        signature = hmac.new(b"s3cret", body, hashlib.sha256).hexdigest()
        assert request.headers["X-Sitecomb-Signature"] == f"sha256={signature}"
        assert request.headers["X-Sitecomb-Delivery"] == json.loads(body)["id"]
        assert "X-Key" not in request.headers


@pytest.mark.slow
@on_both_databases
def test_changes_wait_in_the_store_until_they_are_accepted(db, site, nightly, receiver):
    options = {"webhook": receiver.hook, "webhook_secret": "s3cret", "keep_runs": 1}
    site.publish([f"/{n}" for n in range(150)])
    receiver.statuses = [200, 500, 302]
    _, summary = nightly(concurrency=1, **options)
    assert (codes(summary), summary.complete) == (["webhook"], False)
    written = repr([summary, dump(db)]).encode()
    assert b"t0ken" not in written
    assert b"s3cret" not in written

    site.page("/149", "Other words.")
    assert not nightly(**options)[1].complete
    assert nightly(**options)[1].complete

    accepted, refused, refused_again, repeated, edit = batches(receiver)
    assert accepted["id"] != refused["id"] == refused_again["id"] == repeated["id"] != edit["id"]
    assert "All about" in repeated["pages"][-1]["content"]
    assert [(page["change"], page["run"]) for page in edit["pages"]] == [("changed", 2)]


@pytest.mark.slow
def test_a_post_is_tried_again_within_the_run(site, nightly, receiver):
    site.publish(["/a"])
    receiver.statuses = [503]
    _, summary = nightly(webhook=receiver.hook, retries=1)
    assert (codes(summary), summary.complete, len(receiver.posts)) == (
        ["webhook-unsigned"],
        True,
        2,
    )


@pytest.mark.slow
def test_a_receiver_gets_the_pause_that_it_asks_for(site, nightly, receiver):
    site.publish(["/a"])
    receiver.statuses, receiver.headers = [429], {"Retry-After": "2"}
    assert nightly(webhook=receiver.hook, retries=1)[1].complete
    refused, accepted = receiver.requests
    assert accepted.time - refused.time >= 2


def test_a_long_pause_leaves_the_changes_for_the_next_run(site, nightly, receiver):
    site.publish(["/a"])
    receiver.statuses, receiver.headers = [503], {"Retry-After": "3600"}
    _, summary = nightly(webhook=receiver.hook, webhook_secret="s3cret", retries=3)
    assert (codes(summary), len(receiver.posts)) == (["webhook"], 1)
    assert "Retry-After of 3,600 s" in summary.problems[0].message
    assert nightly(webhook=receiver.hook)[1].complete
    refused, accepted = batches(receiver)
    assert (accepted["id"], len(accepted["pages"])) == (refused["id"], 1)


@pytest.mark.slow
def test_records_say_what_changed_since_the_last_post(site, nightly, receiver):
    options = {"webhook": receiver.hook, "data": {"price:number": "css:b"}}
    site.sitemap(["/kettle", "/pot"])
    site.page("/pot", "A pot for <b>12</b>.")
    for price, more in ((30, options), (28, {"data": options["data"]}), (25, options)):
        site.page("/kettle", f"A kettle for <b>{price}</b>. {'w' * 1_000_000}")
        nightly(**more)
        site.routes["/pot"] = Reply(status=404)

    kettle, pot = sorted(batches(receiver)[-1]["pages"], key=lambda page: page["url"])
    assert (kettle["content"], kettle["changed_fields"]) == (None, ["content", "data.price"])
    assert (kettle["previous"]["data"], kettle["data"]) == ({"price": 30}, {"price": 25})
    assert (pot["change"], pot["previous"]["data"]) == ("removed", {"price": 12})
