"""Listed pages that say "not found" with status 200, and real pages that only look so."""

import pytest

from tests.auditor.auditing import announce, faults
from tests.support.server import Reply, html

REAL = ["/", "/a", "/shop/b"]
LONG = "Our tea grows on high slopes and is picked by hand in spring. " * 8


def quoting_the_path(handler):
    return Reply(
        html(
            f"Hupsis: {handler.path}",
            f"Sivua {handler.path} ei ole olemassa, pahoittelemme kovasti tätä.",
        )
    )


@pytest.mark.parametrize(
    "answer",
    [
        Reply(html("Oops", f"We could not find that page. {LONG}")),
        Reply(html("Not found", head='<meta name="robots" content="noindex">')),
        quoting_the_path,
        Reply(html("Page /", head='<link rel="canonical" href="/">')),
    ],
    ids=["long", "noindex", "finnish", "home"],
)
def test_a_page_that_is_the_answer_to_any_url(site, answer):
    announce(site)
    site.publish(REAL)
    site.sitemap([*REAL, "/shop/gone"])
    site.routes["*"] = answer
    assert faults(site, check_pages=True) == [("soft-404", "/shop/gone")]


def test_a_deleted_product_and_a_redirect_to_the_error_page_on_a_site_with_true_404s(site):
    announce(site)
    site.publish([*REAL, "/p/17", "/moved"])
    site.page("/p/17", "Sorry.", title="Product not found")
    site.page("/404.html", "Sorry.", title="Page not found")
    site.redirect("/moved", "/404.html", 302)
    assert faults(site, check_pages=True) == [("soft-404", "/p/17"), ("soft-404", "/moved")]


def test_real_pages_about_what_is_not_found(site):
    announce(site)
    site.page("/p/1", title="Peugeot 404")
    site.page("/p/2", LONG, title="How to fix Page not found")
    site.page("/errors/not-found", "The server has no such file.", title="Not found")
    site.page("/p/3", "If your coat was not found, call us.", title="Lost property")
    site.sitemap([path for path in site.routes if path != "/robots.txt"])
    site.page("*", title="Page not found")
    assert faults(site, check_pages=True) == []


@pytest.mark.parametrize(
    "answer",
    [
        '<title>App</title><div id="root">Loading</div><script src="/app.js"></script>',
        html("Shop", LONG),
    ],
)
def test_a_site_with_one_answer_to_every_url_has_no_soft_404(site, answer):
    announce(site)
    site.sitemap(REAL)
    site.serve("*", answer)
    assert faults(site, check_pages=True) == []


def test_few_urls_are_made_up(site):
    announce(site)
    site.publish([f"/{n}/page" for n in range(20)])
    assert faults(site, check_pages=True) == []
    assert sum("no-such-page" in path for path in site.requested) == 5
