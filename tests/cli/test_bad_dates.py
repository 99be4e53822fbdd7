from pathlib import Path

import pytest

from tests.support.running import read_json, read_jsonl, run


@pytest.mark.slow
@pytest.mark.parametrize("command", ["parse", "urls"])
def test_a_date_that_is_left_empty_is_reported(site, command):
    dates = {"/a": "2024-02-01", "/b": "01/02/2024", "/c": None}
    site.sitemap(dates)
    Path("sitemap.xml").write_text(site.urlset(dates))
    source = "sitemap.xml" if command == "parse" else site.url
    assert run(command, source, "-o", "urls.jsonl", "--summary", "s.json").returncode == 0
    assert [r["lastmod"] for r in read_jsonl("urls.jsonl")] == ["2024-02-01T00:00:00Z", None, None]
    (problem,) = read_json("s.json")["problems"]
    assert (problem["code"], problem["url"]) == ("bad-date", f"{site.url}/b")
    assert "'01/02/2024'" in problem["message"]
