"""Real manuals, set by TeX in three ways."""

import gzip
import os
import re
from collections import Counter
from pathlib import Path

import pypdfium2
import pytest

from sitecomb import extract

DOCS = Path("/usr/share/doc")
POLICY = "debian-policy/policy.pdf.gz"
GUIDE = "maint-guide/maint-guide.en.pdf"
FAQ = "debian/FAQ/debian-faq.en.pdf.gz"

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(
        not all((DOCS / name).exists() for name in (POLICY, GUIDE, FAQ))
        and not os.environ.get("CI"),
        reason="needs Debian's debian-faq, debian-policy and maint-guide",
    ),
]


def read(name):
    body = (DOCS / name).read_bytes()
    return gzip.decompress(body) if name.endswith(".gz") else body


def between_margins(page):
    return page.get_textpage().get_text_bounded(bottom=55, top=page.get_height() - 60)


def words(text):
    return Counter(re.findall(r"[^\W_]+", text.replace("\x02", "").lower()))


@pytest.mark.parametrize(
    ("name", "header", "parts"),
    [
        (
            POLICY,
            r"Chapter 4\. Source packages",
            ["\n## 4.2 Package relationships\n", "```\nPackage: "],
        ),
        (GUIDE, r"Guide \d+ / \d+", ["\n## 2.1 Debian package building workflow\n", "```\n$ "]),
        (FAQ, r"CHAPTER \d+\.", ["\n## 1.2 What is Debian GNU/Linux?\n"]),
    ],
)
def test_a_manual_keeps_its_words_and_structure_without_running_headers(name, header, parts):
    markdown = extract(read(name), links=False).content
    with pypdfium2.PdfDocument(read(name)) as pdf:
        text = "\n".join(page.get_textpage().get_text_range() for page in pdf)
        inner = words(" ".join(map(between_margins, pdf)))
    assert (inner & words(markdown)).total() >= 0.97 * inner.total()
    assert re.search(header, text)
    assert not re.search(header, markdown)
    assert [part for part in parts if part not in markdown] == []


def test_an_epub():
    page = extract(read("debian-policy/policy.epub"))
    assert page.title.startswith("Debian Policy Manual")
    assert (page.metadata["file_type"], page.metadata["language"]) == ("epub", "en")
    assert "\n## 4.2. Package relationships\n" in page.content
    assert "| --- |" in page.content
