"""Puts a page together as a browser does while it loads: streamed segments, and shadow roots."""

import re
from collections import defaultdict
from contextlib import suppress

from selectolax.lexbor import LexborHTMLParser, LexborNode, SelectolaxError

from sitecomb.content.html.nodes import remove

# React holds a place with <template id="B:1"> or "P:1", and later sends <div hidden id="S:1">.
_PLACE = re.compile(r"(.*)[BP](:[\da-f]+)")
_MAX_SHADOW_DEPTH = 32  # Slots pass their content inwards, and each level searches it again.


def assemble(tree: LexborHTMLParser) -> None:
    if templates := tree.tags("template"):
        _place_segments(tree, templates)
        for _ in range(_MAX_SHADOW_DEPTH):
            templates = [inner for outer in templates for inner in _attach_shadow(outer)]


def _place_segments(tree: LexborHTMLParser, templates: list[LexborNode]) -> None:
    matches = ((_PLACE.fullmatch(template.id or ""), template) for template in templates)
    places = {f"{match[1]}S{match[2]}": template for match, template in matches if match}
    for segment in tree.css("[id*='S:']") if places else ():
        place = places.pop(segment.id or "", None)
        if place is None or place.parent is None:
            continue
        with suppress(SelectolaxError):  # The place is inside its own segment.
            place.insert_before(segment, move=True)
            for node in _fallback_after(place):
                remove(node)
            remove(place)
            segment.unwrap(delete_empty=True)


def _fallback_after(place: LexborNode) -> list[LexborNode]:
    """What shows until the segment comes. It ends at `<!--/$-->`, and may hold other boundaries."""
    fallback: list[LexborNode] = []
    depth = 0
    node = place.next if (place.id or "").rpartition(":")[0].endswith("B") else None
    while node is not None:
        comment = (node.is_comment_node and node.comment_content) or ""
        depth += comment.startswith("$") - (comment == "/$")
        if depth < 0:
            return fallback
        fallback.append(node)
        node = node.next
    return []


def _attach_shadow(template: LexborNode) -> list[LexborNode]:
    """Replace a host's children by its shadow tree, and return the templates of that tree."""
    host, attributes = template.parent, template.attrs
    if host is None or not ("shadowrootmode" in attributes or "shadowroot" in attributes):
        return []
    shadow = template.template_fragments()[0]
    remove(template)
    for node in shadow.css("style, script"):
        remove(node)
    # A root with no text and no slot waits for a script, which may well show the children.
    slots, inner = shadow.css("slot"), shadow.css("template")
    if slots or shadow.text().strip():
        _fill_slots(host, slots)
    for node in list(shadow.iter(include_text=True)):
        host.insert_child(node, move=True)
    return inner


def _fill_slots(host: LexborNode, slots: list[LexborNode]) -> None:
    """Each child goes to the first slot of its name. One that has no slot is not shown."""
    assigned = defaultdict(list)
    for child in list(host.iter(include_text=True)):
        assigned[child.attrs.sget("slot") if child.is_element_node else ""].append(child)
        remove(child)
    for slot in slots:
        children = assigned.pop(slot.attrs.sget("name"), [])
        if any(not (child.is_empty_text_node or child.is_comment_node) for child in children):
            for fallback in list(slot.iter(include_text=True)):
                remove(fallback)
            for child in children:
                slot.insert_child(child, move=True)
