"""A request that Chrome has paused, and the ways to answer it (the DevTools `Fetch` domain).

Playwright's own routing cannot give Chrome a redirect and then answer the request that follows.
"""

import base64
from collections.abc import Mapping
from typing import Any

from playwright.async_api import CDPSession


class PausedRequest:
    """It waits until it is fulfilled or aborted, or until its page has gone."""

    def __init__(self, session: CDPSession, event: dict[str, Any]) -> None:
        request = event["request"]
        self.id: str = event["requestId"]
        self.redirected_from: str | None = event.get("redirectedRequestId")
        self.frame_id: str = event["frameId"]
        self.url: str = request["url"]
        self.fragment: str = request.get("urlFragment", "")
        self.method: str = request["method"]
        self.headers: dict[str, str] = {n.lower(): v for n, v in request["headers"].items()}
        parts = (base64.b64decode(p.get("bytes", "")) for p in request.get("postDataEntries", ()))
        self.body = b"".join(parts) or None
        self.kind = _kind_of(event["resourceType"], self.headers)
        self._session = session

    async def fulfil(self, status: int, headers: Mapping[str, str], body: bytes = b"") -> None:
        answer = {
            "requestId": self.id,
            "responseCode": status,
            "responsePhrase": "OK" if status == 200 else "Other",  # Chrome knows few of its own.
            "responseHeaders": [{"name": name, "value": value} for name, value in headers.items()],
            "body": base64.b64encode(body).decode(),
        }
        await self._session.send("Fetch.fulfillRequest", answer)

    async def abort(self) -> None:
        answer = {"requestId": self.id, "errorReason": "Failed"}
        await self._session.send("Fetch.failRequest", answer)


def _kind_of(resource_type: str, headers: Mapping[str, str]) -> str:
    """`data`, `preflight`, `icon`, `unneeded`, or Chrome's type in lower case."""
    if "access-control-request-method" in headers:
        return "preflight"
    if resource_type not in ("XHR", "Fetch", "Other"):
        return resource_type.lower()
    # Preloaded data and a worker's script are `Other`, but so are icons and the next pages.
    accept, is_ahead = headers.get("accept", ""), "sec-purpose" in headers or "purpose" in headers
    if is_ahead or accept == "text/event-stream":
        return "unneeded"
    return "icon" if resource_type == "Other" and accept.startswith("image/") else "data"
