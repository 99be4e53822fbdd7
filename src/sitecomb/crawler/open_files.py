"""How many sites can be crawled at once within the limit on open files."""

import contextlib
import sys
from collections.abc import Sequence

from sitecomb.crawler.job import Job

_FILES_BESIDE_SITES = 64  # The store, the output, and the pipes to workers and Chrome.
_SCRATCH_FILES = 2


def sites_that_fit(wanted: int, jobs: Sequence[Job], *, may_raise_limit: bool) -> int:
    """Raise the limit on open files, which starts as low as 256, or else crawl fewer at once."""
    if sys.platform == "win32":
        return wanted
    import resource

    # Each request in flight has a socket, and for a sitemap, a spool file too.
    per_site = 2 * max(job.options.concurrency + 1 for job in jobs) + _SCRATCH_FILES
    # Twice that if possible, as a site may span several hosts.
    needed = _FILES_BESIDE_SITES + 2 * per_site * min(wanted, len(jobs))
    limit, ceiling = resource.getrlimit(resource.RLIMIT_NOFILE)
    if limit == resource.RLIM_INFINITY or limit >= needed:
        return wanted
    raised = needed if ceiling == resource.RLIM_INFINITY else min(needed, ceiling)
    if may_raise_limit:
        with contextlib.suppress(ValueError, OSError):
            resource.setrlimit(resource.RLIMIT_NOFILE, (raised, ceiling))
            limit = raised
    return max(1, min(wanted, (limit - _FILES_BESIDE_SITES) // per_site))
