"""Judging a crawl's pace from a server's log."""

import itertools


def is_paced(arrivals, delay):
    """Whether requests that were made one at a time can have started `delay` apart.

    A request may be held up on its way, but arrives before the next starts. So any stretch of the
    log may be short by one gap, and no more, however busy the machine is.
    """
    lateness = [arrival - number * delay for number, arrival in enumerate(arrivals)]
    worst_so_far = itertools.accumulate(lateness, max)
    return all(worst - late <= delay for worst, late in zip(worst_so_far, lateness, strict=True))
