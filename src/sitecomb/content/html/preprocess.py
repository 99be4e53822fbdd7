"""Edits to the tree before it is segmented: `select` and `drop`, and the labels of tabs."""

from collections.abc import Sequence

from selectolax.lexbor import LexborHTMLParser, LexborNode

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


_TABS_AND_PANES = (
    "[role=tab], [role=tabpanel], .tabbed-labels > label, .tabbed-content > .tabbed-block"
)


def prepare(tree: LexborHTMLParser) -> None:
    """Rewrite what a browser shows in another way than the markup says."""
    _label_panes(tree)


def _label_panes(tree: LexborHTMLParser) -> None:
    """Move each label from the row of tabs to the top of its pane."""
    html = tree.raw_html
    if b"tabpanel" not in html and b"tabbed-block" not in html:
        return
    # A row of n tabs owns the next n panes, not counting those of a row inside one of them.
    rows: list[tuple[list[LexborNode], list[LexborNode]]] = []
    pairs: list[tuple[LexborNode, LexborNode]] = []
    in_row = False
    for node in tree.css(_TABS_AND_PANES):
        is_tab = node.tag == "label" or node.attrs.get("role") == "tab"
        if is_tab:
            if not in_row:
                rows.append(([], []))
            rows[-1][0].append(node)
        elif rows:
            tabs, panes = rows[-1]
            panes.append(node)
            if len(panes) == len(tabs):
                rows.pop()
                if len(tabs) > 1:  # One tab and one pane are an accordion, and in order.
                    pairs += zip(tabs, panes, strict=True)
        in_row = is_tab

    budget = len(html)  # Nested tabs would otherwise multiply the page's text.
    for tab, pane in pairs:
        if budget > 0 and pane.first_child is not None and tab.css_first("[role=tabpanel]") is None:
            text = tab.text(separator=" ")
            budget -= len(text)
            label = tree.create_node("p")
            label.attrs["class"] = "tabbed-label"
            label.insert_child(text)
            pane.first_child.insert_before(label)
            tab.attrs["class"] = "tabbed-moved"
