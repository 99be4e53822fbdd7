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
    elsewhere.posts, elsewhere.statuses = [], []
    elsewhere.hook = elsewhere.url + "/t0ken"

    def receive(handler):
        elsewhere.posts.append(handler.rfile.read(int(handler.headers["Content-Length"])))
        return Reply(status=elsewhere.statuses.pop(0) if elsewhere.statuses else 200)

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
