"""sitecomb chunks: the stored pages as chunks, or the changes in those."""

import collections
from collections.abc import Iterable, Iterator
from typing import Any

from sitecomb.cli.console import echo_note
from sitecomb.cli.flags import build_options, command
from sitecomb.cli.settings import Settings
from sitecomb.cli.status import ExitStatus
from sitecomb.core.messages import counted
from sitecomb.core.records import Chunk
from sitecomb.core.urls import origin_of
from sitecomb.core.usage import reservation_note
from sitecomb.options.commands import ConfigOptions
from sitecomb.options.output import OutputOptions
from sitecomb.options.runs import DEFAULT_DB, ChunkOptions, QueryOptions
from sitecomb.output import open_output


@command(OutputOptions, ChunkOptions, QueryOptions, ConfigOptions)
def chunks(**flags: Any) -> ExitStatus:
    """Split the stored pages into chunks for a vector store."""
    from sitecomb.api import chunking

    settings = Settings(flags, own_output=True, db=DEFAULT_DB)
    query, (destination, _) = settings.options(QueryOptions), settings.destinations()
    options = build_options(ChunkOptions, flags)  # A config file's consumer is its crawl's.
    tally = collections.Counter[str]()
    reservations: dict[str, str] = {}

    def tallied(feed: Iterable[Chunk]) -> Iterator[Chunk]:
        for chunk in feed:
            tally[chunk.change] += 1
            if chunk.change == "added" and (note := reservation_note(chunk.usage)):
                reservations.setdefault(str(origin_of(chunk.url)), note)
            yield chunk

    with (
        chunking.chunks(str(query.db), site=query.site, **vars(options)) as feed,
        open_output(destination, default_type="jsonl", kind="chunk") as output,
    ):
        output.write(tallied(feed))
        output.commit()
    for site, note in reservations.items():
        echo_note(f"note: {site}: {note}")
    added = counted(tally["added"], "chunk")
    echo_note(f"{added} added, {tally['removed']:,} removed" if options.consumer else added)
    return ExitStatus.COMPLETE
