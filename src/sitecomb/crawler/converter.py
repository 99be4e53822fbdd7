"""Page bodies to stored versions, by one set of options."""

import dataclasses
import hashlib
from concurrent.futures import Future

from sitecomb.content import EXTRACTOR_VERSION
from sitecomb.crawler.worker import Converted, Task
from sitecomb.crawler.workers import Workers
from sitecomb.options.content import ContentOptions
from sitecomb.store.rows import Body


class Converter:
    def __init__(
        self, workers: Workers, options: ContentOptions, user_agent: str = "sitecomb"
    ) -> None:
        chosen = {f.name: getattr(options, f.name) for f in dataclasses.fields(ContentOptions)}
        self.recipe = hashlib.sha256(repr((EXTRACTOR_VERSION, chosen)).encode()).hexdigest()[:16]
        """Versions of one recipe can be compared. Any other must be converted again first."""
        self._workers = workers
        self._options = ContentOptions(**chosen)
        self._agent = user_agent.partition("/")[0]

    def convert(
        self, url: str, html: bytes, content_type: str, robots_tags: list[str]
    ) -> Future[Converted]:
        return self._submit(url, Body(content_type, robots_tags, b""), html)

    def convert_again(self, url: str, body: Body) -> Future[Converted]:
        return self._submit(url, body, None)

    def _submit(self, url: str, body: Body, html: bytes | None) -> Future[Converted]:
        return self._workers.submit(Task(url, body, html, self._options, self.recipe, self._agent))
