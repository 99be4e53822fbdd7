"""Telling a page from what a site serves in its place, with status 200."""

import re
import time
from collections import Counter, defaultdict, deque
from typing import NamedTuple

from sitecomb.core.reasons import Reason
from sitecomb.core.urls import path_of, route_of, url_digest, url_key
from sitecomb.crawler.evidence import Evidence, PageText, Wording, missing_url_in, top_folder
from sitecomb.crawler.removal_guard import has_waited
from sitecomb.crawler.visit import Visit
from sitecomb.discovery.discover import Discovery
from sitecomb.discovery.site import is_index
from sitecomb.pages.loader import Failure, PageLoader
from sitecomb.store.pages import SitePages
from sitecomb.store.scratch.frontier import Frontier

MAX_WAITING = 32
"""How many suspects wait for evidence from later pages. A kill costs their requests."""

_FEW = 3
_MAX_WAIT_SECONDS = 20
_MAX_PROBES = 5
_MAX_FOLDERS = 5
_MAX_REMEMBERED = 5000

# The parts of a URL that name a language, a version or the folder's index.
_EDITION = re.compile(
    r"/(?:[a-z]{2}(?:[-_][a-z]{2,4})?|v\d+|v?\d+\.[\d.x]+|latest|stable)(?=/)"
    r"|[?&](?:lang|locale|hl)=[\w-]+|/(?:index\.\w+)?$",
    re.IGNORECASE,
)


class _Sighting(NamedTuple):
    """A page of this run that has some trait."""

    page: str
    """Its URL, which it shares with its other editions unless there are signs against it."""
    before: str
    has_signs: bool


class SubstituteDetector:
    """Holds back the pages that look like substitutes, and judges them with what others show.

    One sign is never enough: a real page can shrink to a sentence, or be about errors.
    """

    def __init__(
        self, discovery: Discovery, loader: PageLoader, frontier: Frontier, pages: SitePages
    ) -> None:
        self._site, self._scope = discovery.site, discovery.scope
        self._loader = loader
        self._frontier = frontier
        self._pages = pages
        self._has_stored_pages = pages.any_listed()
        self._waiting = deque[Visit]()
        self._new_texts = defaultdict[str, set[str]](set)
        """For a text, the URLs of a few new pages that have it."""
        self._sightings = defaultdict[str, list[_Sighting]](list)
        """For a trait's key, a few of the stored pages that now have it."""
        self._accepted: dict[str, bytes] = {}
        """The key of the new page that first had each text, when there was no sign against it."""
        self._fallbacks = {url_key(self._site.start_url)}
        """Real pages that the site may also give for unknown URLs."""
        self._not_found: dict[str, PageText | None] = {}
        """For a folder, the site's answer to a URL in it that cannot exist."""
        self._working = Counter[str]()
        """For a folder, how many of its stored pages have given their own text."""

    async def review(self, visits: list[Visit], *, flush: bool) -> list[Visit]:
        """The visits that are settled. With `flush`, none is left waiting."""
        memories = self._new_texts, self._sightings, self._accepted, self._working
        if any(len(memory) > _MAX_REMEMBERED for memory in memories):
            for memory in memories:
                memory.clear()
            for visit in self._waiting:
                self._remember(visit)
        for visit in visits:
            self._remember(visit)
        settled = []
        for visit in visits:
            if visit.evidence and self._must_wait(visit, visit.evidence):
                self._waiting.append(visit)
            else:
                settled.append(await self._settle(visit))
        while len(self._waiting) > (0 if flush else self._room()):
            settled.append(await self._settle(self._waiting.popleft()))
        return settled

    def _room(self) -> int:
        """Less on a slow site, or a run with a time limit might never commit a page."""
        is_slow = self._waiting and time.monotonic() - self._waiting[0].began > _MAX_WAIT_SECONDS
        return _FEW if is_slow else MAX_WAITING

    def waiting_folders(self) -> list[str]:
        """Where stored pages can show whether a waiting page is behind a wall."""
        folders = dict.fromkeys(top_folder(visit.candidate.url) for visit in self._waiting)
        return list(folders)[:_MAX_FOLDERS]

    async def suspects_deletions(self) -> bool:
        """Whether a waiting page that has a `lastmod` would be removed, if it were judged now."""
        for visit in self._waiting:
            listing, evidence = visit.candidate.listing, visit.evidence
            if evidence and evidence.old and listing and listing.lastmod is not None:
                failure = await self._judge(visit, evidence)
                if failure and failure.reason == Reason.SOFT_404:
                    return True
        return False

    def _must_wait(self, visit: Visit, evidence: Evidence) -> bool:
        """A short new page has no stored text, so only its neighbours can show it to be a wall."""
        is_addition = self._has_stored_pages and visit.candidate.listing is not None
        return (is_addition and evidence.text.is_short) or self._is_suspect(visit, evidence)

    async def _settle(self, visit: Visit) -> Visit:
        if evidence := visit.evidence:
            if not self._is_suspect(visit, evidence):
                self._accepted[evidence.text.exact] = visit.candidate.key
            elif failure := await self._judge(visit, evidence):
                self._reject(visit, evidence, failure)
        return visit

    def _remember(self, visit: Visit) -> None:
        if not (evidence := visit.evidence):
            if visit.was_requested and visit.has_content:
                self._working[top_folder(visit.candidate.url)] += 1
            return
        url, has_signs = visit.candidate.url, evidence.signs > 0
        if evidence.old is None and len(urls := self._new_texts[evidence.text.exact]) < MAX_WAITING:
            urls.add(url)
        page = url if has_signs else _without_edition(url)
        for trait in evidence.traits:
            if len(sightings := self._sightings[trait.key]) <= MAX_WAITING:
                sightings.append(_Sighting(page, trait.before, has_signs))

    def _is_suspect(self, visit: Visit, evidence: Evidence) -> bool:
        was_suspect = visit.outcome.before.state.suspect is not None
        exact = evidence.text.exact
        is_repeat = len(self._new_texts.get(exact, ())) > 1 or exact in self._sightings
        return bool(evidence.old or evidence.signs or was_suspect or is_repeat)

    async def _judge(self, visit: Visit, evidence: Evidence) -> Failure | None:
        old, text = evidence.old, evidence.text
        alike = max(self._count_alike(visit, evidence).values())
        signs = evidence.signs + (visit.is_redirected and not visit.is_permanent)
        is_doubtful = old is None or signs or alike > 1 or old.title != text.title
        if visit.candidate.rows:  # A list's crawl requests nothing else.
            if evidence.wording == Wording.NOT_FOUND and evidence.signs > 1:
                return self._verdict(visit, evidence, is_notice=False)
        elif is_doubtful and await self._is_not_found_answer(visit, text):
            is_dead_end = evidence.wording and not visit.outcome.page.state.links
            if is_dead_end or not self._is_fallback(visit.candidate.url):
                return self._verdict(visit, evidence, self._is_notice(visit, evidence, alike))
            signs += 2  # Many sites answer any unknown URL with their home page.
        if alike > 1 and evidence.wording == Wording.NOT_FOUND:
            return self._verdict(visit, evidence, is_notice=False)
        if old is None:
            has_replaced_others = _count_distinct(self._sightings.get(text.exact, [])) > 1
            is_common = has_replaced_others or (alike > 1 and evidence.signs > 0)
            is_substitute = _is_new_substitute(visit, evidence, is_common)
        elif self._is_believed(visit, evidence, alike, signs):
            return None
        else:
            is_substitute = _is_substitute_for_stored(visit, evidence, alike, signs)
        return self._verdict(visit, evidence, is_notice=True) if is_substitute else None

    def _is_believed(self, visit: Visit, evidence: Evidence, alike: int, signs: int) -> bool:
        """Real pages can come to share a text, as the adverts of filled jobs do.

        A wall that shows no other sign still takes most of a folder, or does not last.
        """
        state = visit.outcome.before.state
        return (
            signs <= evidence.has_collapsed
            and self._working[top_folder(visit.candidate.url)] > alike
            and state.held_as == evidence.text.exact
            and has_waited(state.held_since, time.time())
        )

    def _count_alike(self, visit: Visit, evidence: Evidence) -> dict[str, int]:
        """For the page's text and each other trait, how many pages have it, this one included."""
        exact = evidence.text.exact
        counts = {exact: 1}
        if evidence.old is None:
            new_pages = set(map(_without_edition, self._new_texts.get(exact, ())))
            counts[exact] = len(new_pages) + len(self._sightings.get(exact, ()))
        for trait in evidence.traits:
            seen = self._sightings.get(trait.key, [])
            if not trait.needs_signs or 2 * sum(each.has_signs for each in seen) >= len(seen):
                counts[trait.key] = max(1, _count_distinct(seen))
        # Pages that this run has yet to reach may have shown it last time.
        if suspect := visit.outcome.before.state.suspect:
            for key, count in counts.items():
                if count <= _FEW:
                    stored = self._pages.count_suspects(key, _FEW) + (key != suspect)
                    counts[key] = max(count, stored)
        return counts

    async def _is_not_found_answer(self, visit: Visit, text: PageText) -> bool:
        folder = top_folder(visit.candidate.url)
        if folder not in self._not_found and len(self._not_found) < _MAX_PROBES:
            url = missing_url_in(folder)
            loaded = await self._loader.load(url, on_redirect=self._scope.require_on_site)
            document = loaded.document
            answer = PageText.from_document(url, document) if document else None
            self._not_found[folder] = answer
            if document and answer and not answer.wording:
                urls = [loaded.final_url, *document.robots.canonicals]
                self._fallbacks.update(map(url_key, urls))
        answers = (
            [self._not_found[folder]] if folder in self._not_found else self._not_found.values()
        )
        return any(answer and text.is_like(answer) for answer in answers)

    def _is_notice(self, visit: Visit, evidence: Evidence, alike: int) -> bool:
        """Whether the answer for any unknown URL is a notice or a wall, and not "not found"."""
        if evidence.wording or evidence.is_wall:
            return evidence.wording != Wording.NOT_FOUND
        if not (visit.candidate.listing or visit.outcome.before.version):
            return False
        # Sites do not delete most of a folder and go on listing it.
        queued = self._frontier.count_under(top_folder(visit.candidate.url))
        return alike > 1 and 2 * alike > min(queued, 2 * MAX_WAITING)

    def _is_fallback(self, url: str) -> bool:
        is_home = is_index(path_of(url), "/") and not route_of(url)
        return is_home or url_key(url) in self._fallbacks

    def _verdict(self, visit: Visit, evidence: Evidence, is_notice: bool) -> Failure:
        version = visit.outcome.page.version
        quoted = f"{version and (version.title or version.content)!r:.80}"
        if not is_notice:
            return Failure(Reason.SOFT_404, f'the site gives its "not found" page: {quoted}', 200)
        if evidence.is_wall:
            return Failure(Reason.WALL, f"the site asks for a sign-in or consent: {quoted}", 200)
        return Failure(Reason.MAINTENANCE, f"the site gives a notice in its place: {quoted}", 200)

    def _reject(self, visit: Visit, evidence: Evidence, failure: Failure) -> None:
        text, version = evidence.text.exact, visit.outcome.page.version
        # Whatever it shares with most pages, so that the next run knows it is not alone.
        alike = self._count_alike(visit, evidence)
        visit.checked.suspect = max(alike, key=alike.__getitem__)
        if not failure.reason.removes_page and visit.checked.held_as != text:
            visit.checked.held_as, visit.checked.held_since = text, visit.checked.checked_at
        visit.fail(failure)
        # The first page with this text gave no sign, and is stored. The next run judges it.
        if key := self._accepted.pop(text, None):
            self._pages.mark_suspect(key, text)
        elif failure.reason == Reason.SOFT_404 and version and version.identity:
            for url in self._pages.originals([version.identity]).values():
                self._pages.mark_suspect(url_digest(url), text)


def _count_distinct(sightings: list[_Sighting]) -> int:
    """How many of these pages are neither editions of each other, nor were alike before."""
    return min(len({each.page for each in sightings}), len({each.before for each in sightings}))


def _is_new_substitute(visit: Visit, evidence: Evidence, is_common: bool) -> bool:
    """A sign-in page that links lead to is a page like any other."""
    is_listed = visit.candidate.listing is not None
    if is_listed and visit.is_redirected and evidence.is_wall:
        return True
    return (is_listed or visit.is_redirected) and is_common


def _is_substitute_for_stored(visit: Visit, evidence: Evidence, alike: int, signs: int) -> bool:
    if visit.is_redirected and visit.is_permanent and not evidence.signs:
        return False  # Pages that were merged into one.
    if alike > 1:
        return True
    is_sent_to_wall = visit.is_redirected and evidence.is_wall
    is_confirmed = visit.outcome.before.state.suspect == evidence.text.exact
    # A crawl by links judges its start page before any other page can show the same text.
    is_first = visit.candidate.depth == 0 and visit.candidate.listing is None
    signs += is_first and evidence.has_lost_links
    return signs > 1 and (is_sent_to_wall or not is_confirmed)


def _without_edition(url: str) -> str:
    """Translations that fall back to one language are one page, as are a page's versions."""
    return _EDITION.sub("", url)
