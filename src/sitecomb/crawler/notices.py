"""Short messages for people, sent through Apprise: one for each receiver, when there is news."""

import asyncio
import contextlib
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import PurePath
from urllib.parse import quote

from sitecomb.core.errors import SitecombError
from sitecomb.core.messages import Front, clipped, counted, spell
from sitecomb.core.reasons import Reason
from sitecomb.crawler.job import Job
from sitecomb.crawler.news import MAX_EXAMPLES, Digest, Mention, Topic
from sitecomb.store.positions import RunEnd

MAX_LENGTH = 1800  # Discord refuses over 2,000 characters.

_HEADINGS: dict[Topic, str] = {
    "failed": "Sites that failed",
    "held": "Removals held",
    "failing": "Began to fail",
    "recovered": "Working again",
    "changed": "Changed",
    "added": "Added",
    "moved": "Moved",
    "removed": "Removed",
}

# Services differ in their markup and its escapes, and several read mentions in any text. So each
# character that means something to one of them becomes a look-alike that means nothing.
_LOOK_ALIKES = str.maketrans("@#<>[]{}*~^`|\\_&:.$", "＠＃‹›()()∗∼ˆ'¦∖‗＆∶․＄")
_MARKUP = re.compile(
    r"""[@#<>\[\]{}*~^`|\\]
    | (?<![^\W_])_ | _(?![^\W_])    # Emphasis, which cannot be inside a word.
    | &(?=\S)                       # An entity.
    | :(?=[^\s\d]|\d+:)             # An emoji's name, or a link's scheme.
    | (?<=\w)\.(?=[^\W\d]{2})       # A host name, which would become a link.
    | \$(?![\d\s])                  # A formula.
    """,
    re.VERBOSE,
)
_CREDENTIALS = re.compile(r"(?<=:/)\S*@|password=\S*")
_MARKUP_IN_URL = re.compile(r"[^\w/:?&=%.,+#-]|(?<![^\W_])_|_(?![^\W_])")


async def send_notices(jobs: Sequence[Job], ends: Sequence[RunEnd]) -> None:
    """A receiver's position moves with the run's end, and only if it has been told."""
    if len(jobs) == 1 and jobs[0].failure:
        return  # It is raised, which `reporting_failure` tells.
    by_receiver = defaultdict[str, list[Job]](list)
    for job in jobs:
        for receiver in job.options.notify:
            by_receiver[receiver].append(job)
    end_of: dict[int | None, RunEnd] = {end.run.number: end for end in ends}
    for receiver, own in by_receiver.items():
        digest = _digest_of(own, receiver)
        if digest.counts and (
            fault := await asyncio.to_thread(_send, receiver, *_worded(digest, own))
        ):
            own[0].stats.warning("notify", f"{fault}; its news waits for the next run")
            if end := end_of.get(own[0].stats.summary.run):
                end.counts["complete"] = False
            continue
        for job in own:
            if (notice := job.notices.get(receiver)) and (end := end_of.get(notice.position.run)):
                end.moved.append(notice.position)


@contextlib.contextmanager
def reporting_failure(
    receivers: Iterable[str], subject: str, front: Front, warn: Callable[[str], None]
) -> Iterator[None]:
    """Tell them of an error that ends a run. It needs no store, which may be at fault."""
    try:
        yield
    except BrokenPipeError:
        raise
    except Exception as error:
        # An error that nobody expected may hold a password, and so may a URL in the wrong place.
        text = spell(error, front) if isinstance(error, SitecombError) else type(error).__name__
        cause = plain(_CREDENTIALS.sub("", text), 500)
        for receiver in dict.fromkeys(receivers):
            if fault := _send(receiver, f"{subject}: the run failed", cause, "failure"):
                warn(fault)
        raise


def plain(text: str, limit: int = 100) -> str:
    """A site's text as one line that no service reads as markup, a link or a mention."""
    line = " ".join("".join(c if c.isprintable() else " " for c in text[: 4 * limit]).split())
    return _MARKUP.sub(lambda match: match[0].translate(_LOOK_ALIKES), clipped(line, limit))


def _plain_url(url: str) -> str:
    """Percent-encoded, so that it is still the same link."""

    def encoded(match: re.Match[str]) -> str:
        return {"_": "%5F", "~": "%7E"}.get(match[0]) or quote(match[0], errors="replace")

    return clipped(_MARKUP_IN_URL.sub(encoded, url))


def _digest_of(jobs: Sequence[Job], receiver: str) -> Digest:
    digest = Digest()
    for job in jobs:
        if job.failure:
            digest.add("failed", Mention(job.start.url, detail=spell(job.failure, job.stats.front)))
        if notice := job.notices.get(receiver):
            digest.merge(notice.digest)
    return digest


def _worded(digest: Digest, jobs: Sequence[Job]) -> tuple[str, str, str]:
    """The title, the body with as many examples as fit, and Apprise's type of message."""
    counts = {topic: count for topic in _HEADINGS if (count := digest.counts[topic])}
    figures = (
        f"{counted(count, 'removal' if topic == 'held' else 'site')} {topic}"
        if topic in ("held", "failed")
        else f"{count:,} {topic}"
        for topic, count in counts.items()
    )
    title = f"{_subject(jobs)}: {', '.join(figures)}"
    problems = (problem for job in jobs for problem in job.stats.summary.problems)
    why_held = next((each.message for each in problems if each.code == Reason.REMOVAL_HELD), None)

    def section(topic: Topic, most: int) -> str:
        lines = [f"{_HEADINGS[topic]} ({counts[topic]:,})"]
        if topic == "held" and why_held:
            lines.append(plain(why_held, 200))
        lines += map(_line, digest.examples[topic][:most])
        if 0 < most < counts[topic]:
            lines.append(f"• and {counts[topic] - most:,} more")
        return "\n".join(lines)

    for most in range(MAX_EXAMPLES, -1, -1):
        body = "\n\n".join(section(topic, most) for topic in counts)
        if len(title) + len(body) <= MAX_LENGTH:
            break
    return title, body, "warning" if counts.keys() & {"failed", "held", "failing"} else "info"


def _line(mention: Mention) -> str:
    details = [plain(mention.detail, 200)] if mention.detail else []
    for change in mention.values[:3]:
        old, new = plain(change.old, 40), plain(change.new, 40)
        amount = ", ".join(filter(None, [change.difference, change.percent]))
        details.append(f"{plain(change.name)} {old} → {new}" + (f" ({amount})" if amount else ""))
    words = ": ".join(filter(None, [plain(mention.title), "; ".join(details)]))
    return f"• {words}\n  {_plain_url(mention.url)}" if words else f"• {_plain_url(mention.url)}"


def _subject(jobs: Sequence[Job]) -> str:
    if url_list := jobs[0].url_list:
        return PurePath(url_list.urls.name).name
    sites = list({job.start.origin.site for job in jobs})
    return sites[0] if len(sites) == 1 else counted(len(sites), "site")


def _send(receiver: str, title: str, body: str, kind: str) -> str | None:
    """Returns what went wrong, if anything did."""
    import apprise

    services = apprise.Apprise(receiver)
    if result := services.notify(body, title, kind, body_format=apprise.NotifyFormat.TEXT):
        return None
    # Apprise's own account can quote the URL, so only a status is taken from it.
    status = re.search(r"error=(\d{3})\b", " ".join(entry.message for entry in result.logs()))
    cause = f"with HTTP {status[1]}" if status else "(`apprise -vv -b test URL` shows why)"
    return f"the {services[0].service_name} notice failed {cause}"
