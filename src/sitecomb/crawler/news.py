"""What has happened to a job's pages since a receiver of notices was last told."""

import copy
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, Self

from sitecomb.content.data.differences import ValueChange, value_changes
from sitecomb.core.reasons import Reason
from sitecomb.core.records import Page
from sitecomb.crawler.backlog import Backlog
from sitecomb.crawler.recorder import Recorder
from sitecomb.store.positions import Position

Topic = Literal["changed", "added", "moved", "removed", "held", "failing", "recovered", "failed"]
"""The last is for whole sites."""

MAX_EXAMPLES = 10


class Mention(NamedTuple):
    """A page that a notice may name."""

    url: str
    title: str = ""
    detail: str = ""
    values: tuple[ValueChange, ...] = ()

    @property
    def weight(self) -> tuple[bool, float]:
        return bool(self.values), max((each.size for each in self.values), default=0)


@dataclass
class Digest:
    """How many pages there are under each topic, and the few that matter most."""

    counts: Counter[Topic] = field(default_factory=Counter)
    examples: dict[Topic, list[Mention]] = field(default_factory=lambda: defaultdict(list))

    def add(self, topic: Topic, *mentions: Mention, count: int = 1) -> None:
        self.counts[topic] += count
        ranked = sorted([*self.examples[topic], *mentions], key=lambda m: m.weight, reverse=True)
        self.examples[topic] = ranked[:MAX_EXAMPLES]

    def merge(self, other: Self) -> None:
        for topic, count in other.counts.items():
            self.add(topic, *other.examples[topic], count=count)


class PendingNotice(NamedTuple):
    """One job's part of a notice, and the receiver's position once that has been sent."""

    digest: Digest
    position: Position


async def gather_news(recorder: Recorder, position: Position, backlog: Backlog) -> PendingNotice:
    digest, run, end = Digest(), recorder.run, recorder.history.end()
    url_list = backlog.url_list
    for keys in recorder.history.changed_pages(position.served, end):
        stored = recorder.pages.load(list(keys))
        pages = [stored[key] for key in keys if backlog.is_in_scope(stored[key].state)]
        for net in (await backlog.changes(pages)).values():
            if net.change:
                _add_change(
                    digest, net.page.record("", run.number, net.change, None, net.before, url_list)
                )

    for batch in recorder.failures.transitions(position.run if position.deliveries else 0):
        stored = recorder.pages.load([each.key for each in batch])
        for key, reason, error in batch:
            if key in stored and backlog.is_in_scope(stored[key].state):
                page = stored[key].record("", run.number, "unchanged", url_list=url_list)
                if reason == Reason.REMOVAL_HELD:
                    digest.add("held", _mention(page))
                elif reason:
                    digest.add("failing", _mention(page, error or reason))
                elif page.content is not None:
                    digest.add("recovered", _mention(page))

    told = copy.copy(position)
    told.advance(max(end, position.served), run.number)
    return PendingNotice(digest, told)


def _add_change(digest: Digest, page: Page) -> None:
    if page.change == "changed":
        values = tuple(value_changes(page))
        detail = "" if values else ", ".join(page.changed_fields)
        digest.add("changed", _mention(page, detail)._replace(values=values))
    elif page.change == "added":
        digest.add("added", _mention(page))
    elif page.reason == Reason.REDIRECT and page.final_url:
        digest.add("moved", _mention(page)._replace(url=page.final_url))
    else:
        digest.add("removed", _mention(page, page.reason or ""))


def _mention(page: Page, detail: str = "") -> Mention:
    """A list's first column beside the URL is most often the user's own name for the page."""
    title = page.title or (page.previous or {}).get("title")
    names = next(iter(page.input.values()), None), title
    return Mention(page.url, " ".join(filter(None, names)), detail)
