"""A town library's site, whose pages are long enough to be told from a notice."""

import random

from tests.support.server import Reply, html

_WORDS = """atlas ballad chronicle diary essay fable gazette herbal index journal keepsake legend
memoir novel ode pamphlet quarto romance saga tract verse yarn lends keeps binds shelves mends
copies old rare small local faded signed""".split()  # noqa: SIM905
DATE = "2024-01-01T10:00:00Z"


def prose(seed, words=60):
    """The same text for the same seed, and one that shares few phrases with any other."""
    return " ".join(random.Random(str(seed)).choices(_WORDS, k=words)).capitalize() + "."


def shelves(site, count, folder="", lastmod=None):
    """Serve and list that many pages, and give their paths."""
    paths = [f"{folder}/shelf-{number}" for number in range(count)]
    for path in paths:
        site.page(path, prose(path), links=["/"])
    site.page("/", prose("/"))
    site.sitemap(dict.fromkeys(paths, lastmod))
    return paths


def served(title, text, **parts):
    page = html(title, text, **{"links": ["/"]} | parts)
    return Reply(page, headers={"Content-Type": "text/html; charset=utf-8"})
