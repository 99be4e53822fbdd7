"""`PageLoader`: the one way from a URL to a parsed page."""

import asyncio
import functools
import re
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, NamedTuple, Self

from sitecomb.content.document import Document, Extra, parse_document
from sitecomb.content.files import can_read_documents, needs_extra
from sitecomb.content.js_detection import FULL_PAGE, PLACEHOLDER, ScriptSignals, asks_to_wait
from sitecomb.content.media import DOCUMENTS, SNIFFED_BYTES, claims_document, is_text, media_of
from sitecomb.core.conditional import ConditionalHeaders
from sitecomb.core.errors import ExtractError, FetchError
from sitecomb.core.messages import Message
from sitecomb.core.reasons import Reason
from sitecomb.core.urls import (
    normalize_escapes,
    origin_of,
    path_of,
    route_of,
    url_key,
    without_credentials,
)
from sitecomb.core.usage import add_usage, header_usage
from sitecomb.net.challenges import refuse_challenge
from sitecomb.net.fetcher import Fetcher
from sitecomb.net.hosts import is_retryable
from sitecomb.net.response import Response, StreamingResponse, content_type_of
from sitecomb.options.content import ContentOptions
from sitecomb.options.network import Engine
from sitecomb.pages.workers import Share, Workers

if TYPE_CHECKING:
    from sitecomb.net.browser.rendering import Rendered, Renderer

# By a script or a <meta> refresh. Real sites need one, or two with a choice of language.
_MAX_PAGE_REDIRECTS = 5
_MAX_NOTICE_LENGTH = 200
_TIMEOUTS_FOR_A_DOCUMENT = 10
_FILE_ENDING = re.compile(r"(?:/README|/index)?\.\w+$")

OnRedirect = Callable[[str], None]
_Follow = Callable[[str, int], None]


class Failure(NamedTuple):
    """Why a page gave no document."""

    reason: Reason
    message: str
    status: int | None = None

    @classmethod
    def from_error(cls, error: FetchError | ExtractError) -> Self:
        if isinstance(error, FetchError):
            return cls(error.reason, error.message, error.status)
        return cls(error.reason, error.message)

    def as_error(self) -> FetchError:
        return FetchError(*self)


@dataclass
class Loaded:
    """What came of loading a URL: a `document`, a `failure`, or after a 304 neither."""

    url: str
    redirects: list[str] = field(default_factory=list)
    """The URLs that it led to, in turn."""
    is_permanent: bool = True
    """Whether all of those redirects are."""
    redirect_status: int | None = None
    """Of the first."""
    response: Response | None = None
    """The last one. If the page was rendered, its body is the rendered HTML."""
    document: Document | None = None
    failure: Failure | None = None
    engine: str = "static"
    render_reason: Reason | None = None
    """Why the `auto` engine rendered it."""
    needs_extra: bool = False
    """It failed only because the `documents` extra is not installed."""

    @property
    def final_url(self) -> str:
        return self.redirects[-1] if self.redirects else self.url


class PageLoader:
    """Fetches a page, renders it if need be, and parses it once, in a worker process.

    Every page is first fetched by HTTP, so that a 404 or a PDF never reaches the browser.
    """

    def __init__(
        self,
        fetcher: Fetcher,
        workers: Workers,
        engine: Engine | None,
        options: ContentOptions | None,
        extras: Extra = Extra.NONE,
    ) -> None:
        """With no `engine`, each response is a document as it was served, as an audit needs:
        a shell, a refresh stub, a file by its headers, or the start of a page that is too large.
        With no `options`, a document has links and signals but no content.
        """
        self._fetcher = fetcher
        self._workers = workers
        self._engine = engine
        self._options = options and options.content_options()
        self._extras = extras
        self._share = Share()
        self._renderer: Renderer | None = None

    async def load(
        self,
        url: str,
        validators: ConditionalHeaders | None = None,
        *,
        on_redirect: OnRedirect | None = None,
        prefetched: Response | FetchError | None = None,
        accept_short: bool = True,
    ) -> Loaded:
        """`on_redirect` sees each new URL before it is requested, and may raise FetchError.

        `prefetched` is what a request for `url` has just given, which is then not repeated.
        With `accept_short` and no browser, a short page that shows its text is taken as it is.
        """
        loaded = Loaded(url)

        def follow(target: str, status: int) -> None:
            loaded.is_permanent &= status in (301, 308)
            loaded.redirect_status = loaded.redirect_status or status
            loaded.redirects.append(target)
            if on_redirect:
                on_redirect(target)

        try:
            if isinstance(prefetched, FetchError):
                if prefetched.reason != Reason.TOO_LARGE:  # A document may be larger.
                    raise prefetched
                prefetched = None
            validators = None if self._engine == "cdp" or route_of(url) else validators
            response = loaded.response = prefetched or await self._fetch(url, follow, validators)
            if self._engine is None:
                refuse_challenge(response)
                loaded.document = await self._parse(response, self._options)
            elif response.status != 304:
                loaded.document = await self._complete(loaded, response, follow, accept_short)
        except (FetchError, ExtractError) as error:
            loaded.failure = Failure.from_error(error)
        return loaded

    async def parse_as_served(self, response: Response) -> Document | None:
        """With no further request and no rendering. None if it cannot be converted."""
        try:
            return await self._parse(response, self._options)
        except ExtractError:
            return None

    async def _fetch(
        self, url: str, follow: _Follow, validators: ConditionalHeaders | None = None
    ) -> Response:
        def with_route(target: str) -> str:
            """As in a browser, a redirect keeps the fragment unless it has its own."""
            return target if "#" in target else target + route_of(url)

        response = await self._fetcher.fetch(
            url,
            self._read,
            validators=validators,
            on_redirect=lambda target, status: follow(with_route(target), status),
        )
        return replace(response, url=with_route(response.url)) if "#" in url else response

    async def _read(self, response: StreamingResponse) -> Response:
        """Of anything but a page or a document, only the first bytes are downloaded."""
        options, body = self._fetcher.options, b""
        content_type = content_type_of(response.headers)
        if response.status != 304 and self._engine:
            body = await response.peek(SNIFFED_BYTES)
            if (media := media_of(content_type, body)) and media not in DOCUMENTS:
                return await response.whole(options.page_limit)
            if media and can_read_documents():
                response.allow_time(options.timeout * _TIMEOUTS_FOR_A_DOCUMENT)
                return await response.whole(options.document_limit)
        elif response.status != 304 and is_text(content_type):
            body = await response.head(options.page_limit)
        return Response(response.url, response.status, response.headers, body)

    async def _complete(
        self, loaded: Loaded, response: Response, follow: _Follow, accept_short: bool
    ) -> Document:
        """Follow the page's own redirects, and render it if the engine calls for that."""
        for _ in range(_MAX_PAGE_REDIRECTS + 1):
            result = await self._parse_or_render(loaded, response, accept_short)
            if isinstance(result, Document):
                return result
            url = self._fetcher.host_map.as_requested(without_credentials(result), response.url)
            if url_key(url) != url_key(response.url):
                follow(url, 301)  # Static hosts have no other way to move a page.
            response = loaded.response = await self._fetch(url, follow)
        message = "it keeps sending the browser elsewhere"
        raise FetchError(Reason.REDIRECT_LOOP, message, response.status)

    async def _parse_or_render(
        self, loaded: Loaded, response: Response, accept_short: bool
    ) -> Document | str:
        """The document, or the URL that the page sends its reader to."""
        if (media := media_of(response.content_type, response.body)) is None:
            raise _not_a_page(response)
        if media in DOCUMENTS and not can_read_documents():
            loaded.needs_extra = True
            raise FetchError(Reason.NOT_TEXT, needs_extra(), response.status)
        refuse_challenge(response)
        must_render = self._engine == "cdp" and media in ("html", "xhtml") and bool(response.body)
        if must_render:
            self._fetcher.session.chrome.start_soon()
        document = await self._parse(response, None if must_render else self._options)
        if (shell := document.scripts) is None:
            return document
        if shell.forwards_to and url_key(shell.forwards_to) != url_key(response.url):
            return shell.forwards_to
        reason, route = shell.render_reason, route_of(response.url)
        if not (must_render or reason or route):
            return document
        # The HTML that was served is the same for all routes.
        needs_router = bool(route) and shell.may_have_routes
        will_do = not needs_router and (not reason or (accept_short and shell.shows_text))
        if will_do and not must_render and not self._has_browser:
            return document
        if self._engine == "static":
            reason = reason or Reason.SPA_PLACEHOLDER
            raise FetchError(reason, f"static-insufficient: {reason}", response.status)
        rendered = await self._render(response, shell)
        if rendered.moved_to:
            return rendered.moved_to
        loaded.response, loaded.engine = rendered.response, "cdp"
        loaded.render_reason = None if must_render else shell.render_reason
        document = await self._parse(rendered.response, self._options, is_rendered=True)
        if route and len(document.content) < _MAX_NOTICE_LENGTH:
            _require_route_data(rendered, route)
        if (reason or needs_router) and document.scripts:
            _require_rendered(rendered, shell, document.scripts)
        return document

    @functools.cached_property
    def _has_browser(self) -> bool:
        if self._engine == "static":
            return False
        try:
            self._fetcher.session.chrome.require()
        except FetchError:
            return False
        return True

    async def _parse(
        self, response: Response, options: ContentOptions | None, *, is_rendered: bool = False
    ) -> Document:
        task = functools.partial(
            parse_document,
            response.body,
            response.url,
            options,
            content_type=response.content_type,
            robots_headers=response.robots_headers,
            link_headers=response.headers.getall("Link", []),
            agent=self._fetcher.options.product_token,
            # A page that is about to be rendered is parsed only for its signals.
            extras=self._extras if options is self._options else Extra.NONE,
            is_rendered=is_rendered,
        )
        is_document = media_of(response.content_type, response.body) in DOCUMENTS
        parsing = self._workers.submit(task, self._share, is_document=is_document)
        document = await asyncio.wrap_future(parsing)
        if options:
            stated = self._fetcher.stated_usage(response.url) or {}
            add_usage(document.metadata, stated | header_usage(response.headers))
        return document

    async def _render(self, response: Response, shell: ScriptSignals) -> "Rendered":
        chrome = self._fetcher.session.chrome
        if self._renderer is None:
            chrome.require()
        # It needs the `browser` extra, which `require` has just checked.
        from sitecomb.net.browser.rendering import Renderer, RenderRequest

        self._renderer = self._renderer or Renderer(chrome, self._fetcher)
        placeholder = shell.text if shell.is_placeholder else None
        # A complete page that goes on to a download, say, is still the page.
        may_move = bool(shell.render_reason)
        request = RenderRequest(response, placeholder, may_move, asks_to_wait)
        return await self._renderer.render(request)


def _not_a_page(response: Response) -> FetchError:
    if claims_document(response.content_type) and can_read_documents():
        message = f"the document is damaged: it is served as {response.content_type}, but is none"
        return FetchError(Reason.DAMAGED, message, response.status)
    message = f"it is not a page (served as {response.content_type or 'no type'})"
    return FetchError(Reason.NOT_TEXT, message, response.status)


def _require_route_data(rendered: "Rendered", route: str) -> None:
    """The shell answers 200 for any route, so the file that is named after it has the status."""
    name = "/" + _FILE_ENDING.sub("", route.lstrip("#!/").partition("?")[0]).rstrip("/")
    for url, error in rendered.failures.items():
        path = normalize_escapes(_FILE_ENDING.sub("", path_of(url)))
        if name != "/" and path.endswith(normalize_escapes(name)):
            message = Message("the request for {} failed: {}", url, error)
            if error.reason == Reason.GONE:
                raise FetchError(Reason.GONE, message, error.status)
            raise FetchError(Reason.SUBREQUEST, message, rendered.response.status)


def _require_rendered(rendered: "Rendered", shell: ScriptSignals, page: ScriptSignals) -> None:
    """A shell whose data did not come is a failure, and must not pass for the page's content."""
    status = rendered.response.status
    # An app draws its menus and "Loading" whether or not its content comes.
    shown = rendered.content_start
    is_stuck = shell.is_placeholder and len(shown) <= PLACEHOLDER and asks_to_wait(shown)
    is_unchanged = is_stuck or (shell.is_placeholder and page.text in ("", shell.text))
    is_bare = is_unchanged and page.letters <= PLACEHOLDER
    for url, error in rendered.failures.items():
        is_own = origin_of(url) == origin_of(rendered.response.url)
        # After an outage of its own data, the little that a page shows is an error message.
        shows_error = is_retryable(error) and page.letters < FULL_PAGE
        if is_bare or (is_own and (is_unchanged or shows_error)):
            message = Message("rendering failed: the request for {} failed: {}", url, error)
            raise FetchError(Reason.SUBREQUEST, message, status)
    if is_unchanged and (
        rendered.script_error
        or is_stuck
        or (is_bare and shell.has_empty_mount_point)
        or not page.text
    ):
        why = f": {rendered.script_error}" if rendered.script_error else ""
        raise FetchError(Reason.NOT_DRAWN, f"its scripts rendered nothing{why}", status)
