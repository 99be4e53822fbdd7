"""Telling a page from what a site serves in its place, with status 200."""

import secrets
from collections import Counter, defaultdict, deque

from sitecomb.core.reasons import Reason
from sitecomb.core.urls import origin_of, path_of, url_digest, url_key
from sitecomb.crawler.evidence import Evidence, PageText, Wording
from sitecomb.crawler.visit import Visit
from sitecomb.discovery.discover import Discovery
from sitecomb.discovery.site import is_index
from sitecomb.pages.loader import Failure, PageLoader
from sitecomb.store.pages import SitePages
from sitecomb.store.scratch.frontier import Frontier

MAX_WAITING = 32
"""How many suspects wait for evidence from later pages. A kill costs their requests."""

_MANY = 3
_MIN_TELLING_WORDS = 12
_MAX_PROBES = 5
_MAX_FOLDERS = 5
_MAX_REMEMBERED = 5000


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
        self._new_texts = Counter[str]()
        self._replaced = defaultdict[str, list[PageText]](list)
        """For a text that has replaced stored pages, what a few of them said."""
        self._accepted: dict[str, bytes] = {}
        """The key of the new page that first had each text, when there was no sign against it."""
        self._fallbacks = {url_key(self._site.start_url)}
        """Real pages that the site may also give for unknown URLs."""
        self._not_found: dict[str, PageText | None] = {}
        """For a folder, the site's answer to a URL in it that cannot exist."""

    async def review(self, visits: list[Visit], *, flush: bool) -> list[Visit]:
        """The visits that are settled. With `flush`, none is left waiting."""
        for visit in visits:
            self._remember(visit)
        settled = []
        for visit in visits:
            if visit.evidence and self._must_wait(visit, visit.evidence):
                self._waiting.append(visit)
            else:
                settled.append(await self._settle(visit))
        while len(self._waiting) > (0 if flush else MAX_WAITING):
            settled.append(await self._settle(self._waiting.popleft()))
        return settled

    def waiting_folders(self) -> list[str]:
        """Where stored pages can show whether a waiting page is behind a wall."""
        folders = dict.fromkeys(_top_folder(visit.candidate.url) for visit in self._waiting)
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
            return
        for memory in (self._new_texts, self._replaced, self._accepted):
            if len(memory) > _MAX_REMEMBERED:
                memory.clear()
        text = evidence.text
        if evidence.old is None:
            self._new_texts[text.exact] += 1
        else:
            for key in (text.exact, f"~{text.loose}"):
                if len(self._replaced[key]) <= MAX_WAITING:
                    self._replaced[key].append(evidence.old.without_words())

    def _is_suspect(self, visit: Visit, evidence: Evidence) -> bool:
        was_suspect = visit.outcome.before.state.suspect is not None
        is_repeat = (
            self._new_texts[evidence.text.exact] > 1 or evidence.text.exact in self._replaced
        )
        return bool(evidence.old or evidence.signs or was_suspect or is_repeat)

    async def _judge(self, visit: Visit, evidence: Evidence) -> Failure | None:
        old, text = evidence.old, evidence.text
        alike = self._count_alike(visit, evidence)
        signs = evidence.signs + (visit.is_redirected and not visit.is_permanent)
        is_doubtful = old is None or signs or alike > 1 or old.title != text.title
        if is_doubtful and await self._is_not_found_answer(visit, text):
            is_dead_end = evidence.wording and not visit.outcome.page.state.links
            if is_dead_end or not self._is_fallback(visit.candidate.url):
                return self._verdict(visit, evidence, self._is_notice(visit, evidence, alike))
            signs += 2  # Many sites answer any unknown URL with their home page.
        if alike > 1 and evidence.wording == Wording.NOT_FOUND:
            return self._verdict(visit, evidence, is_notice=False)
        if old is None:
            # A sign-in page is a page like any other, at its own URL.
            is_in_place_of_page = visit.candidate.listing or visit.is_redirected
            is_sent_to_form = visit.candidate.listing and visit.is_redirected and evidence.is_wall
            has_replaced_others = len({e.exact for e in self._replaced.get(text.exact, ())}) > 1
            is_substitute = is_sent_to_form or (
                is_in_place_of_page and alike > 1 and (evidence.signs or has_replaced_others)
            )
            return self._verdict(visit, evidence, is_notice=True) if is_substitute else None
        if visit.is_redirected and visit.is_permanent and not evidence.signs:
            return None  # Pages that were merged into one.
        if (
            alike >= _MANY
            or (alike > 1 and signs)
            or (visit.is_redirected and evidence.is_wall and signs > 1)
        ):
            return self._verdict(visit, evidence, is_notice=True)
        is_confirmed = visit.outcome.before.state.suspect == text.exact
        if (signs > 1 or alike > 1) and not is_confirmed:
            return self._verdict(visit, evidence, is_notice=True)
        return None

    def _count_alike(self, visit: Visit, evidence: Evidence) -> int:
        """How many pages have this text in place of their own, this one included."""
        old, text = evidence.old, evidence.text
        # Pages that are found later in this run showed it last time.
        was_suspect = visit.outcome.before.state.suspect == text.exact
        count = self._pages.count_suspects(text.exact, _MANY) if was_suspect else 1
        if old is None:
            return max(count, self._new_texts[text.exact] + len(self._replaced.get(text.exact, ())))
        # Pages that were alike before are merely edited alike.
        if len({each.exact for each in self._replaced[text.exact]}) > 1:
            count = max(count, len(self._replaced[text.exact]))
        similar = self._replaced[f"~{text.loose}"]
        were_distinct = len({each.loose for each in similar}) > 1
        if evidence.signs or (were_distinct and text.own_words >= _MIN_TELLING_WORDS):
            count = max(count, len(similar))
        return count

    async def _is_not_found_answer(self, visit: Visit, text: PageText) -> bool:
        folder = _top_folder(visit.candidate.url)
        if folder not in self._not_found and len(self._not_found) < _MAX_PROBES:
            url = f"{folder}no-such-page-{secrets.token_hex(4)}"
            loaded = await self._loader.load(url, on_redirect=self._scope.require_on_site)
            document = loaded.document
            if document and not PageText.from_document(url, document).wording:
                self._fallbacks.update(
                    map(url_key, [loaded.final_url, *document.robots.canonicals])
                )
            self._not_found[folder] = PageText.from_document(url, document) if document else None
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
        queued = self._frontier.count_under(_top_folder(visit.candidate.url))
        return alike > 1 and 2 * alike > min(queued, 2 * MAX_WAITING)

    def _is_fallback(self, url: str) -> bool:
        return is_index(path_of(url), "/") or url_key(url) in self._fallbacks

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
        visit.checked.suspect = text
        visit.fail(failure)
        # The first page with this text gave no sign, and is stored. The next run judges it.
        if key := self._accepted.pop(text, None):
            self._pages.mark_suspect(key, text)
        elif failure.reason == Reason.SOFT_404 and version and version.identity:
            for url in self._pages.originals([version.identity]).values():
                self._pages.mark_suspect(url_digest(url), text)


def _top_folder(url: str) -> str:
    """A shop and a blog on one host may each have a "not found" page of their own."""
    top, slash, rest = path_of(url)[1:].partition("/")
    return f"{origin_of(url)}/{top}/" if slash and rest else f"{origin_of(url)}/"
