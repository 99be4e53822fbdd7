"""Sites with faults that crawlers meet in the wild. The expected values are model-labelled."""

import gzip
from pathlib import Path

import pytest

from tests.support.running import read_json, run
from tests.support.server import Reply

CASES = read_json(Path(__file__).with_name("sites.json"))


def reply_of(route, origin):
    body = route["text"].replace("{origin}", origin).encode()
    for _ in range(route.get("gzip", 0)):
        body = gzip.compress(body)
    headers = {name: value.replace("{origin}", origin) for name, value in route["headers"].items()}
    return Reply(body, route["status"], headers)


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_case(case, site):
    for path, route in case["routes"].items():
        replies = route if isinstance(route, list) else [route]
        site.routes[path] = [reply_of(reply, site.url) for reply in replies]
    expect = case["expect"]

    result = run("urls", site.url + case["start"], "--delay", 0, "--summary", "summary.json")

    expected = [url.replace("{origin}", site.url) for url in expect["urls"]]
    assert sorted(result.stdout.splitlines()) == sorted(expected)
    assert read_json("summary.json")["complete"] == expect["complete"]
    assert result.returncode == (0 if expect["complete"] else 3)
    assert not set(expect.get("never_requested", ())) & set(site.requested)
