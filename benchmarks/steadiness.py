"""How often one more sentence moves other text in or out of a page's main content.

    python -m benchmarks.steadiness WCXB WORLD [--models FOLDER] [--every N]

A paragraph that the page keeps is drawn at random. The sentence is added to its end, and, in a
second copy of the page, as a new paragraph after it. A page has moved if any other word of the
text comes or goes. Whole domains are held out. Exits with 1 when over 2% of the pages move.
"""

import random
import sys
from collections import Counter
from statistics import fmean

from selectolax.lexbor import LexborHTMLParser

from benchmarks.held_out import held_out, parser_for
from sitecomb import extract
from training.samples import Sample, read_samples, words_of

GOAL = 0.02
SENTENCE = "Please note that our opening hours will be different during the coming holidays."
MIN_LENGTH = 40


def text_of(tree: LexborHTMLParser, sample: Sample) -> str:
    return extract(tree.html, sample.url, format="text").content


def moves(sample: Sample) -> tuple[bool, bool, bool] | None:
    """Whether each edit moves other text, and whether both show. None if no paragraph is kept."""
    tree = LexborHTMLParser(sample.html.decode(errors="replace"))
    before = text_of(tree, sample)
    lines = set(before.splitlines())
    texts = ((node, " ".join(node.text().split())) for node in tree.css("p"))
    kept = [(node, text) for node, text in texts if len(text) >= MIN_LENGTH and text in lines]
    copies = Counter(text for _, text in kept)  # Of two copies, we could not tell the kept one.
    paragraphs = [node for node, text in kept if copies[text] == 1]
    if not paragraphs:
        return None
    paragraph = random.Random(sample.name).choice(paragraphs)

    paragraph.insert_child(f" {SENTENCE}")
    longer = text_of(tree, sample)
    paragraph.last_child.decompose()
    added = tree.create_node("p")
    added.insert_child(SENTENCE)
    paragraph.insert_after(added)
    inserted = text_of(tree, sample)

    words = Counter(words_of(before))
    first, second = (Counter(words_of(text.replace(SENTENCE, ""))) for text in (longer, inserted))
    return first != words, second != words, SENTENCE in longer and SENTENCE in inserted


def main() -> int:
    parser = parser_for("Count the pages on which an edit moves other text.")
    parser.add_argument("--every", type=int, default=1, metavar="N", help="edit every Nth page")
    arguments = parser.parse_args()
    samples = read_samples(arguments.wcxb) + read_samples(arguments.world)
    drawn = set(samples[:: arguments.every])
    unseen = filter(drawn.__contains__, held_out(samples, arguments.models))
    outcomes = {sample: moved for sample in unseen if (moved := moves(sample))}
    others = [s for s in outcomes if s.page_type not in ("article", "news", "documentation")]

    print("| Pages | Count | A longer paragraph | A new paragraph | The sentence shows |")
    print("|---|---|---|---|---|")
    for name, pages in (("All", outcomes), ("Not articles or manuals", others)):
        shares = map(fmean, zip(*map(outcomes.get, pages), strict=True))
        print(f"| {name} | {len(pages):,} |", *(f"{share:.1%} |" for share in shares))
    longer, inserted, _ = map(fmean, zip(*outcomes.values(), strict=True))
    return 0 if max(longer, inserted) <= GOAL else 1


if __name__ == "__main__":
    sys.exit(main())
