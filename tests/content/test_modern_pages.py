"""Whole pages, each with one thing that modern sites do. The expected texts are model-labelled."""

import base64
import json
from pathlib import Path

import pytest

from sitecomb import extract

CASES = json.loads(Path(__file__).with_name("modern_pages.json").read_bytes())


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_the_extraction_has_what_a_reader_sees(case):
    html = case.get("html") or base64.b64decode(case["base64"])
    page = extract(html, case["url"], **case.get("options", {}))
    assert [text for text in case["contains"] if text not in page.content] == [], case["why"]
    assert [text for text in case["lacks"] if text in page.content] == [], case["why"]
    assert page.data == case.get("data", {}), case["why"]
    for name, start in case.get("metadata", {}).items():
        assert page.metadata[name].startswith(start), case["why"]
