"""A page by HTTP alone, or rendered: which engine it takes, and whether that was enough."""

import dataclasses
from collections.abc import Callable
from typing import TYPE_CHECKING
from urllib.parse import urljoin

from sitecomb.content import is_text
from sitecomb.content.js_detection import FULL_PAGE, PLACEHOLDER, PageSignals, shape_of
from sitecomb.content.media import media_of
from sitecomb.core.conditional import ConditionalHeaders
from sitecomb.core.errors import FetchError
from sitecomb.core.reasons import Reason
from sitecomb.core.urls import origin_of, url_key, without_credentials
from sitecomb.net.browser.chrome import Chrome
from sitecomb.net.challenges import HEAD_BYTES, refuse_challenge
from sitecomb.net.fetcher import Fetcher
from sitecomb.net.hosts import is_retryable
from sitecomb.net.response import Response, StreamingResponse, content_type_of
from sitecomb.options.network import Engine

if TYPE_CHECKING:
    from sitecomb.net.browser.rendering import Rendered, Renderer

MAX_SCRIPTED_REDIRECTS = 5

OnRedirect = Callable[[str], None]


class NeedsScripts(FetchError):
    """HTTP alone was not enough. `code` is the reason."""

    def __init__(self, reason: str, status: int) -> None:
        super().__init__(Reason(reason), f"static-insufficient: {reason}", status)


class Engines:
    """Every page is first fetched by HTTP, so that a 404 or a PDF never reaches the browser."""

    def __init__(self, fetcher: Fetcher, chrome: Chrome, engine: Engine) -> None:
        self.fetcher = fetcher
        self._chrome = chrome
        self._engine = engine
        self._renderer: Renderer | None = None

    async def fetch(
        self,
        url: str,
        *,
        validators: ConditionalHeaders | None = None,
        on_redirect: OnRedirect | None = None,
    ) -> Response:
        """The whole page, or a 304 to `validators`. Anything less raises FetchError."""
        validators = None if self._engine == "cdp" else validators
        reply = await self.fetcher.fetch(
            url, self._read, validators=validators, on_redirect=on_redirect
        )
        return reply if reply.status == 304 else await self.complete(reply, on_redirect)

    async def complete(self, reply: Response, on_redirect: OnRedirect | None = None) -> Response:
        """Check a page that has come by HTTP, and render it if that is called for."""
        for _ in range(MAX_SCRIPTED_REDIRECTS + 1):
            _require_page(reply)
            if not reply.body or media_of(reply.content_type, reply.body) in ("plain", "markdown"):
                return reply
            shape = shape_of(reply.body)
            if not (url := _forwarded(reply, shape)):
                if self._engine != "cdp" and not shape.render_reason:
                    return reply
                if self._engine == "static":
                    raise NeedsScripts(str(shape.render_reason), reply.status)
                rendered = await self._render(reply, shape)
                if not (url := rendered.moved_to):
                    _require_drawn(rendered, shape)
                    reason = shape.render_reason if self._engine == "auto" else None
                    return dataclasses.replace(rendered.response, static_reason=reason)
            url = self.fetcher.host_map.as_requested(without_credentials(url), reply.url)
            if on_redirect and url_key(url) != url_key(reply.url):
                on_redirect(url)
            reply = await self.fetcher.fetch(url, self._read, on_redirect=on_redirect)
        raise FetchError(
            Reason.REDIRECT_LOOP, "it keeps sending the browser elsewhere", reply.status
        )

    async def _read(self, response: StreamingResponse) -> Response:
        if response.status == 304:
            return Response(response.url, response.status, response.headers, b"")
        if not is_text(content_type := content_type_of(response.headers)):
            raise _not_text(content_type, response.status)
        return await response.whole(self.fetcher.options.max_page_bytes)

    async def _render(self, reply: Response, shape: PageSignals) -> "Rendered":
        if self._renderer is None:
            self._chrome.require()
        from sitecomb.net.browser.rendering import (  # It needs the `browser` extra.
            Renderer,
            RenderRequest,
        )

        if self._renderer is None:
            self._renderer = Renderer(self._chrome, self.fetcher)
        placeholder = shape.text if shape.is_placeholder else None
        # A whole page that goes on to a download, say, is still the page.
        return await self._renderer.render(
            RenderRequest(reply, placeholder, may_move=bool(shape.render_reason))
        )


def _require_page(reply: Response) -> None:
    if not is_text(reply.content_type, reply.body[:HEAD_BYTES]):
        raise _not_text(reply.content_type, reply.status)
    refuse_challenge(reply)


def _forwarded(reply: Response, shape: PageSignals) -> str | None:
    if not shape.forwards_to:
        return None
    try:
        url = urljoin(reply.url, shape.forwards_to)
    except ValueError:
        return None
    return url if url_key(url) != url_key(reply.url) else None


def _require_drawn(rendered: "Rendered", shell: PageSignals) -> None:
    """A shell whose data did not come is a failure, and must not pass for the page's content."""
    if not shell.render_reason:
        return
    page, status = shape_of(rendered.response.body), rendered.response.status
    is_undrawn = shell.is_placeholder and page.text in ("", shell.text)
    is_bare = is_undrawn and page.letters <= PLACEHOLDER
    for url, error in rendered.failures.items():
        is_own = origin_of(url) == origin_of(rendered.response.url)
        # After an outage of its own data, what little a page has drawn is an error message.
        if is_bare or (
            is_own and (is_undrawn or (is_retryable(error) and page.letters < FULL_PAGE))
        ):
            message = f"it was not drawn, as its request for {url} failed: {error}"
            raise FetchError(Reason.SUBREQUEST, message, status)
    if is_undrawn and (
        rendered.script_error or (is_bare and shell.has_empty_mount_point) or not page.text
    ):
        why = f": {rendered.script_error}" if rendered.script_error else ""
        raise FetchError(Reason.NOT_DRAWN, f"its scripts drew nothing{why}", status)


def _not_text(content_type: str, status: int) -> FetchError:
    return FetchError(
        Reason.NOT_TEXT, f"it is not a page (served as {content_type or 'no type'})", status
    )
