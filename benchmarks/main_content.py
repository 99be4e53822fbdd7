"""Mean word F1 of `extract` beside trafilatura, and how many products keep their name and price.

    python -m benchmarks.main_content WCXB WORLD [--models FOLDER]

Both folders hold html/ID.html.gz and ground-truth/ID.json. Whole domains are held out. Exits with
1 when a goal below is missed, or trafilatura is ahead in a row.
"""

import sys
from collections.abc import Iterator
from statistics import fmean

import trafilatura

from benchmarks.data_columns import COLUMNS, is_shown
from benchmarks.held_out import held_out, parser_for
from sitecomb import extract
from training.samples import Sample, read_samples, word_f1, words_of

WCXB_GOAL = 0.873
WORLD_LEAD = 0.02
PRODUCT_GOAL = 0.9


def rows_of(wcxb: list[Sample], world: list[Sample]) -> Iterator[tuple[str, list[Sample]]]:
    for name, samples in (("WCXB", wcxb), ("World", world)):
        for page_type in sorted({sample.page_type for sample in samples}):
            yield f"{name}: {page_type}", [s for s in samples if s.page_type == page_type]
        if samples is world:
            yield "World: Chinese and Japanese", [s for s in world if s.is_chinese_or_japanese]
        yield f"{name}: all", samples


def product_facts(sample: Sample, content: str) -> Iterator[tuple[str, bool]]:
    """Whether the stated name and price are in the content, if the whole page shows them."""
    page = extract(sample.html, sample.url, format="text", main_content=False, data=COLUMNS)
    name, price = page.data["name"], page.data["price"]
    if price and is_shown(price, page.content):
        yield "price", is_shown(price, content)
    if name and (words := " ".join(words_of(name))) in " ".join(words_of(page.content)):
        yield "name", words in " ".join(words_of(content))


def main() -> int:
    arguments = parser_for("Score the main content beside trafilatura's.").parse_args()
    wcxb, world = read_samples(arguments.wcxb), read_samples(arguments.world)
    ours, theirs, facts = {}, {}, []
    for sample in held_out(wcxb + world, arguments.models):
        content = extract(sample.html, sample.url, format="text").content
        ours[sample] = word_f1(content, sample.main_text)
        theirs[sample] = word_f1(
            trafilatura.extract(sample.html, sample.url) or "", sample.main_text
        )
        if sample.page_type == "product":
            facts += product_facts(sample, content)

    print(f"| Pages | Count | sitecomb | trafilatura {trafilatura.__version__} |")
    print("|---|---|---|---|")
    goals = []
    for name, samples in rows_of(wcxb, world):
        our_mean, their_mean = (fmean(map(scores.get, samples)) for scores in (ours, theirs))
        print(f"| {name} | {len(samples):,} | {our_mean:.3f} | {their_mean:.3f} |")
        goals.append(our_mean > their_mean + WORLD_LEAD * (samples is world))
        goals.append(samples is not wcxb or round(our_mean, 3) >= WCXB_GOAL)
    for wanted in ("name", "price"):
        kept = [is_kept for fact, is_kept in facts if fact == wanted]
        print(f"{sum(kept)} of {len(kept)} products keep the {wanted} that they state and show")
        goals.append(fmean(kept) >= PRODUCT_GOAL)
    return 0 if all(goals) else 1


if __name__ == "__main__":
    sys.exit(main())
