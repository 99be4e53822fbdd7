"""Tabbed blocks, laid out for reading from top to bottom."""

from selectolax.lexbor import LexborHTMLParser, LexborNode

_TABS_AND_PANES = (
    "[role=tab], [role=tabpanel], .tabbed-labels > label, .tabbed-content > .tabbed-block"
)


def label_panes(tree: LexborHTMLParser) -> None:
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
                if len(tabs) > 1:  # One tab and one pane are a fold, and already in order.
                    pairs += zip(tabs, panes, strict=True)
        in_row = is_tab

    room = len(html)  # Only tabs that lie inside each other have more text than the page.
    for tab, pane in pairs:
        if room > 0 and pane.first_child is not None and tab.css_first("[role=tabpanel]") is None:
            text = tab.text(separator=" ")
            room -= len(text)
            label = tree.create_node("p")
            label.attrs["class"] = "tabbed-label"
            label.insert_child(text)
            pane.first_child.insert_before(label)
            tab.attrs["class"] = "tabbed-moved"
