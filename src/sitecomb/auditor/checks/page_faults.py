"""The faults of one loaded page: errors, redirects, noindex, canonical URLs and alternates."""

from collections.abc import Iterator

from sitecomb.auditor.checks.hreflang import alternate_faults
from sitecomb.auditor.findings import Fault, failure_cause, quoted
from sitecomb.content.document import Document
from sitecomb.core.host_map import HostMap
from sitecomb.core.messages import Message
from sitecomb.core.reasons import Reason
from sitecomb.pages.loader import Failure, Loaded
from sitecomb.sitemap import Alternate
from sitecomb.store.scratch.audit import audit_key

REDIRECT_CODES = ("redirect-chain", "redirect")
TEMPLATE_CODES = (
    *("noindex", "canonical-conflict", "canonical-elsewhere"),
    *("invalid-alternate", "no-self-alternate"),
)
"""The faults that only a page which is served can show."""
PAGE_CODES = ("page-error", "soft-404", *REDIRECT_CODES, *TEMPLATE_CODES)


def page_faults(loaded: Loaded, host_map: HostMap) -> Iterator[Fault]:
    hops = hops_of(loaded)
    if loaded.failure and _is_page_error(loaded.failure.reason):
        yield failure_fault(loaded, loaded.failure)
    elif hops and audit_key(hops[-1]) != audit_key(loaded.url):  # Some only set a cookie.
        if len(hops) > 1:
            yield Fault("redirect-chain", f"it redirects {len(hops)} times: {_route(hops)}")
        else:
            how = "redirects" if loaded.redirects else "refreshes"
            yield Fault("redirect", f"it {how} to {_route(hops)}")
    elif loaded.document:
        yield from _template_faults(loaded.url, loaded.document, host_map)


def failure_fault(loaded: Loaded, failure: Failure) -> Fault:
    url, hops, message = loaded.url, loaded.redirects, failure.message
    if failure.reason == Reason.REDIRECT_LOOP:
        message = f"{quoted(url)} redirects in a loop: {_route(hops[:3])} -> …"
    elif hops:
        message = Message("it redirects to {}, which fails: {}", _route(hops), message)
    code = "soft-404" if failure.reason == Reason.SOFT_404 else "page-error"
    return Fault(code, message, failure_cause(failure.reason, failure.status))


def _template_faults(url: str, page: Document, host_map: HostMap) -> Iterator[Fault]:
    if page.robots.noindex:
        yield Fault("noindex", f"it says {quoted(page.robots.noindex)}")
    canonicals = canonicals_of(page, url, host_map)
    if len(canonicals) > 1:
        named = " and ".join(map(quoted, list(canonicals.values())[:2]))
        yield Fault("canonical-conflict", f"its canonical URL is given as both {named}")
    elif canonicals and audit_key(url) not in canonicals:
        yield Fault("canonical-elsewhere", f"its canonical URL is {quoted(*canonicals.values())}")
    elif not page.robots.noindex:  # Search engines read the alternates of pages that they index.
        alternates = [
            Alternate(hreflang=language, href=host_map.as_requested(href, url))
            for language, href in page.head_links.alternates
        ]
        for fault in alternate_faults(url, alternates):
            yield Fault(fault.code, f"in its HTML, {fault.message}", f"html {fault.cause}")


def canonicals_of(page: Document, url: str, host_map: HostMap) -> dict[int, str]:
    """By `audit_key`. With more than one, search engines heed none."""
    named = (*page.robots.header_canonicals, *page.head_links.canonicals)
    return {audit_key(host_map.as_requested(each, url)): each for each in named}


def hops_of(loaded: Loaded) -> list[str]:
    """Its redirects, and where a page that is only a meta refresh sends its reader."""
    scripts = loaded.document and loaded.document.scripts
    refresh = scripts.forwards_to if scripts else None
    return [*loaded.redirects, refresh] if refresh else loaded.redirects


def may_hide_page(failure: Failure) -> bool:
    """Whether there may be a page that we were not shown. An error page hides nothing."""
    if failure.reason in (Reason.OTHER_SITE, Reason.ROBOTS, Reason.REDIRECT_LOOP):
        return False
    is_refusal = failure.reason in (Reason.BLOCKED, Reason.RATE_LIMITED, Reason.RETRY_LATER)
    return is_refusal or not failure.status


def _is_page_error(reason: Reason) -> bool:
    """A redirect that we may not follow can still lead to a valid page."""
    return not reason.is_local and reason not in (Reason.OTHER_SITE, Reason.ROBOTS)


def _route(hops: list[str]) -> str:
    return " -> ".join(map(quoted, hops))
