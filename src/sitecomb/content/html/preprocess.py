"""Edits to the tree before it is segmented: `select` and `drop`, and those of `prepare`."""

from collections.abc import Sequence

from selectolax.lexbor import LexborHTMLParser, LexborNode

from sitecomb.content.html.code_layout import rebuild_code
from sitecomb.content.html.images import adopt_noscript_images
from sitecomb.content.html.inline import SELECTED, drop_tooltips, join_note_labels
from sitecomb.content.html.tabs import label_panes

_HIDING = ("hidden", "aria-hidden", "style")


def narrow(tree: LexborHTMLParser, select: Sequence[str], drop: Sequence[str]) -> int:
    """Remove what is dropped or not selected, and return how many elements `select` matched."""
    # Both are matched first, so that `:nth-child` counts in the page as it was served.
    selected, dropped = _matches(tree, select), _matches(tree, drop)
    if select:
        _keep_only(tree, selected)
    for node in dropped:
        if node.tag in ("html", "body"):
            _keep_only(tree, [])
        else:
            node.decompose(recursive=False)
    return len(selected)


def _matches(tree: LexborHTMLParser, selectors: Sequence[str]) -> list[LexborNode]:
    nodes = (node for selector in selectors for node in tree.css(selector))
    return list({node.mem_id: node for node in nodes}.values())


def _keep_only(tree: LexborHTMLParser, selected: list[LexborNode]) -> None:
    """Ancestors stay, without other children: a row needs its table, and code its language."""
    if tree.body is None or any(node.tag in ("html", "body") for node in selected):
        return
    whole = {node.mem_id for node in selected}
    wanted = _with_ancestors(selected)
    ancestors = [tree.body]
    while ancestors:
        for child in list(ancestors.pop().iter(include_text=True)):
            if child.mem_id not in wanted:
                child.decompose(recursive=False)
                continue
            for name in child.attributes.keys() & _HIDING:
                del child.attrs[name]
            if child.mem_id in whole:
                child.attrs[SELECTED] = ""
                child.insert_after(tree.create_node("div"))  # Or two <span>s would run together.
            else:
                ancestors.append(child)


def _with_ancestors(nodes: list[LexborNode]) -> set[int]:
    found: set[int] = set()
    node: LexborNode | None
    for node in nodes:
        while node is not None and node.mem_id not in found:
            found.add(node.mem_id)
            node = node.parent
    return found


def prepare(tree: LexborHTMLParser) -> None:
    """Rewrite what a browser shows in another way than the markup says."""
    label_panes(tree)
    rebuild_code(tree)
    drop_tooltips(tree)
    join_note_labels(tree)
    adopt_noscript_images(tree)
