"""The CPU time and size of a diff, beside difflib's, for pages that are hard to compare.

python benchmarks/diffs.py [ROWS]
"""

import difflib
import random
import sys
import time
from collections.abc import Iterator

from sitecomb.core.diffs import marked_lines, unified_diff


def cases(rows: int) -> Iterator[tuple[str, list[str], list[str]]]:
    dice = random.Random(0)
    table = [f"| Item {n} | {10 + n % 90}.99 |" for n in range(rows)]
    repriced = [row.replace(".99", ".49") if n % 2 else row for n, row in enumerate(table)]
    yield "A table with every second price changed", table, repriced
    yield "The table in another order", table, dice.sample(table, rows)
    states = [f"State {dice.randrange(150)}" for _ in range(rows)]
    edited = [dice.choice(states) if n % 10 == 0 else line for n, line in enumerate(states)]
    yield (
        "Repeated lines, with a tenth changed and the first twentieth cut",
        states,
        edited[rows // 20 :],
    )
    words = [f"word{dice.randrange(5000)}" for _ in range(10 * rows)]
    reworded = ["other" if n % 100 == 0 else word for n, word in enumerate(words)]
    yield "One line, with ten words for each row", [" ".join(words)], [" ".join(reworded)]
    old, new = ([" ".join(dice.choices(words, k=10)) for _ in range(rows)] for _ in range(2))
    yield "A complete rewrite", old, new


def edited_lines(diff: str) -> int:
    return sum(line[0] in "-+" for line in diff.split("\n")[2:])


def main(rows: int = 20_000) -> None:
    print("| Page | sitecomb | Marking its words | difflib | Lines edited: sitecomb, difflib |")
    print("|---|---|---|---|---|")
    for name, old, new in cases(rows):
        start = time.process_time()
        ours = unified_diff(old, new, "page")
        diffed = time.process_time()
        list(marked_lines(ours))
        marked = time.process_time()
        theirs = "\n".join(difflib.unified_diff(old, new, lineterm=""))
        seconds = diffed - start, marked - diffed, time.process_time() - marked
        sizes = f"{edited_lines(ours):,}, {edited_lines(theirs):,}"
        print("|", " | ".join([name, *(f"{s:.2f} s" for s in seconds), sizes]), "|", flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
