"""Turns each loaded page into findings, counts, links and a row of the workbook."""

import functools
from collections import Counter

from sitecomb.auditor.checks.page_faults import (
    PAGE_CODES,
    REDIRECT_CODES,
    TEMPLATE_CODES,
    canonicals_of,
    hops_of,
    may_hide_page,
    page_faults,
)
from sitecomb.auditor.context import AuditState
from sitecomb.auditor.findings import Fault
from sitecomb.content.document import Document
from sitecomb.core.host_map import HostMap
from sitecomb.core.messages import clipped, counted
from sitecomb.core.reasons import Reason
from sitecomb.core.urls import split, without_credentials
from sitecomb.output.text import encodable
from sitecomb.pages.loader import Loaded
from sitecomb.store.scratch.audit import CheckedPage, audit_key, link_key

_NOT_INDEXABLE = ("page-error", "soft-404", *REDIRECT_CODES, "noindex", "canonical-elsewhere")
_MAX_RECENT_LINKS = 20_000


class PageLog:
    """Records the pages of one audit, of a site or of a list."""

    def __init__(self, state: AuditState) -> None:
        self.unread = Counter[Reason]()
        """How many listed pages we were not shown."""
        self._state = state
        self._served = 0
        """How many listed pages had no error and no redirect."""
        self._is_home_valid = False
        # Most links are in menus, and repeat on every page.
        self._link_key = functools.lru_cache(_MAX_RECENT_LINKS)(link_key)

    def record(self, loaded: Loaded, sitemap: str | None, host_map: HostMap) -> list[Fault]:
        """With no `sitemap` only links lead to the page, and its faults are not findings."""
        faults = list(page_faults(loaded, host_map))
        row = _row(loaded, sitemap, faults, host_map)
        self._state.pages.add(audit_key(loaded.url), link_key(loaded.url), row)
        if loaded.document and not loaded.failure:
            self._record_links(loaded, loaded.document, host_map)
        if sitemap:
            self._record_listed(loaded, sitemap, faults)
        return faults

    def finish(self) -> None:
        self._state.links.create_indexes()
        self._group_findings()
        for reason, count in self.unread.items():
            what = f"{counted(count, 'page')} that could not be read ({reason})"
            self._state.note_unchecked(what, problem=reason)

    def _record_links(self, loaded: Loaded, page: Document, host_map: HostMap) -> None:
        url, links = loaded.final_url, {*page.all_links, *page.links}
        targets = {self._link_key(host_map.as_requested(link, url)) for link in links}
        key = link_key(url)
        self._state.links.add_links(key, encodable(url), targets - {key, link_key(loaded.url)})

    def _record_listed(self, loaded: Loaded, sitemap: str, faults: list[Fault]) -> None:
        state, failure = self._state, loaded.failure
        state.summary.urls = state.summary.pages_checked = state.summary.pages_checked + 1
        for code, message, cause in faults:
            state.findings.add(code, loaded.url, sitemap, message, cause)
        is_redirect = any(fault.code in REDIRECT_CODES for fault in faults)
        status = last.status if (last := failure or loaded.response) else None
        label = str(status or "No response")
        if failure is None:
            self._is_home_valid |= not faults and split(loaded.url)[1] in ("", "/")
        elif failure.reason == Reason.ROBOTS and not loaded.redirects:
            self.unread[failure.reason] += 1
            label = "Disallowed"
        elif failure.reason == Reason.SOFT_404:
            label = "Soft 404"
        else:
            self.unread += {failure.reason: may_hide_page(failure)}
            is_redirect |= failure.reason == Reason.REDIRECT_LOOP
        self._served += not (failure or is_redirect)
        state.has_checked_page |= failure is None or bool(faults)
        state.statuses["Redirect" if is_redirect else label] += 1

    def _group_findings(self) -> None:
        state, group = self._state, self._state.findings.group
        checked = state.summary.pages_checked
        is_whole_site = checked == state.listings.count()
        for code in PAGE_CODES:
            group(
                code, checked, "pages that were requested", state.url, is_whole_site=is_whole_site
            )
        for code in TEMPLATE_CODES:
            group(code, self._served, "pages that were served", state.url)
        # A missing slash, or one canonical URL for all pages, does not affect the home page.
        if self._is_home_valid:
            others = "pages besides the home page"
            group("redirect", checked - 1, f"requested {others}", state.url)
            group("canonical-elsewhere", self._served - 1, f"served {others}", state.url)


def _row(
    loaded: Loaded, sitemap: str | None, faults: list[Fault], host_map: HostMap
) -> CheckedPage:
    failure, hops = loaded.failure, hops_of(loaded)
    status = last.status if (last := failure or loaded.response) else None
    reason = next((fault.code for fault in faults if fault.code in _NOT_INDEXABLE), None)
    indexable = None if failure and (may_hide_page(failure) or not reason) else not reason
    if failure and indexable is None:
        reason = failure.reason.value
    row = CheckedPage(encodable(loaded.url), sitemap, status, indexable=indexable, reason=reason)
    if hops and reason:
        final_status = status if len(hops) == len(loaded.redirects) else None
        status, target = loaded.redirect_status or status, _shown(hops[-1])
        return row._replace(status=status, redirect=target, final_status=final_status)
    page = loaded.document or Document()
    canonicals = canonicals_of(page, loaded.url, host_map).values()
    return row._replace(canonical=" ".join(map(_shown, canonicals)), title=clipped(page.title))


def _shown(url: str) -> str:
    return encodable(without_credentials(url))
