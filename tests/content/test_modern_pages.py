"""Whole pages, each with one thing that modern sites do. The expected texts are model-labelled."""

import base64
import json
from pathlib import Path

import pytest

from sitecomb.content import extract

CASES = json.loads(Path(__file__).with_name("modern_pages.json").read_bytes())


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_the_main_content_has_what_a_reader_sees(case):
    content = extract(case.get("html") or base64.b64decode(case["base64"]), case["url"]).content
    assert [text for text in case["contains"] if text not in content] == [], case["why"]
    assert [text for text in case["lacks"] if text in content] == [], case["why"]
