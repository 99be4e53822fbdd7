import pytest

import sitecomb
from tests.support.running import crawl, differences, list_urls, outcomes, read_jsonl, run

BASE = "https://example.com/docs/llms.txt"
INTRODUCTION = (
    "# Tea\n\n> Brew it. See [the shop](https://shop.test).\n\n" + "Use `<kettle>`.\n" * 9
)
SAMPLE = f"""{INTRODUCTION}
## Docs

- [Start](https://example.com/start.md): Then read [more](https://example.com/aside).

```sh
- [In code](https://example.com/code)
https://api.example.com
```

## Optional

- [Green](https://example.com/green)"""
LINKS = ["https://example.com/start.md", "https://example.com/green"]


def locs(text, base_url=BASE):
    return [entry.loc for entry in sitecomb.entries(text, base_url=base_url, strict=True)]


@pytest.mark.parametrize("base_url", [BASE, None])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_the_links_of_its_lists_are_the_pages(base_url, encoding, newline):
    body = SAMPLE.replace("\n", newline).encode(encoding)
    parser = sitecomb.SitemapParser(base_url=base_url, on_problem=lambda problem: None)
    found = [entry for at in range(len(body)) for entry in parser.feed(body[at : at + 1])]
    assert ([entry.loc for entry in found + parser.close()], parser.format) == (LINKS, "llms")


@pytest.mark.parametrize(
    ("line", "path"),
    [
        ("* [A](a.md)", "/docs/a.md"),
        ("  + [A](../a.md): notes", "/a.md"),
        ("1. **[A](/a)** - notes", "/a"),
        ("- [v1.2](v1.x/a.md)", "/docs/v1.x/a.md"),
        ("- [[Draft] a[0]](/a)", "/a"),
        (r"- [a\]](/a\_b)", "/a_b"),
        ("- [Tea](/Tea_(meal)): (notes)", "/Tea_(meal)"),
        ('- [A](/a "Its title")', "/a"),
        ("- [A](</a?b=1&c=2>)", "/a?b=1&c=2"),
        ("- ![Logo](/logo.png) [A](/a)", "/a"),
        ("[A](/a): with no bullet", "/a"),
        ("- Prices: https://example.com/a.", "/a"),
        ("https://example.com/a", "/a"),
        ("- [Write](mailto:a@example.com)", None),
        ("- [Top](#top)", None),
        ("- No link", None),
    ],
)
def test_links_as_sites_write_them(line, path):
    assert locs(f"# Tea\n\n{line}\n") == ([f"https://example.com{path}"] if path else [])


def test_a_list_of_urls_with_a_comment_is_no_llms_txt():
    parser = sitecomb.SitemapParser()
    assert len(parser.feed(b"# Pages\nhttps://example.com/a\n")) == 1
    assert parser.format == "text"


@pytest.fixture
def documented(site):
    site.serve("/docs/llms.txt", "# Tea\n\n- [A](a.md)\n- [Shop](/shop/llms.txt)\n", "text/plain")
    site.serve(
        "/shop/llms.txt", "# Shop\n\n- [B](/b)\n- [B again](/b#c)\n- [C](/c)\n", "text/plain"
    )
    site.serve("/docs/a.md", "# A\n\nAll about [tea](/unlisted).", "text/markdown")
    site.publish(["/b", "/c", "/only-in-the-sitemap"])
    return site


def test_it_is_a_source_of_a_crawl(documented, nightly):
    pages, summary = nightly("/docs/llms.txt")
    assert outcomes(pages) == dict.fromkeys(["/docs/a.md", "/b", "/c"], "added")
    assert (summary.complete, summary.problems) == (True, [])
    documented.serve("/shop/llms.txt", "# Shop\n\n- [B](/b)\n", "text/plain")
    assert differences(nightly("/docs/llms.txt")[0]) == {"/c": "removed unlisted"}


def test_it_can_be_named_as_a_sitemap(documented):
    assert list_urls(documented.url, sitemap_url="/shop/llms.txt")[0] == ["/b", "/c"]


def test_a_site_that_answers_with_a_page_has_none(site):
    site.page("/llms.txt")
    with pytest.raises(sitecomb.SitecombError, match="HTML"):
        list_urls(site.full("/llms.txt"))


def test_a_markdown_page_with_a_list_of_links_is_a_page(site):
    site.serve("/docs/index.md", "# Tea\n\n- [A](a.md)\n", "text/markdown")
    assert list(crawl(site.full("/docs/index.md"))[0]) == ["/docs/index.md"]


@pytest.mark.slow
def test_a_local_one_is_a_list_of_pages(documented, tmp_path):
    (tmp_path / "llms.txt").write_text(f"{INTRODUCTION}- [B]({documented.url}/b): notes\n")
    assert run("crawl", "--urls", "llms.txt", "-o", "out.jsonl").returncode == 0
    assert [page["title"] for page in read_jsonl("out.jsonl")] == ["Page /b"]
