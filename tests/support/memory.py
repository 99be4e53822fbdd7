"""The peak of Python's heap over a piece of work, in a process that other tests share."""

import tracemalloc


def peak_memory(work):
    """The lesser of two tries, since either may pay for what the process does only now and then.

    An import does, and so does the table of interned strings, which takes 4 MB when it regrows.
    """
    return min(_traced(work), _traced(work))


def _traced(work):
    tracemalloc.start()
    try:
        work()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
