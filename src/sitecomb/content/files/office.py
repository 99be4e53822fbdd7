"""Word, PowerPoint, OpenDocument and EPUB files as HTML.

It uses anydoc's `to_document` alone, which unlike its `to_markdown` has no way to upload a file.
"""

import contextlib
import io
import re
import zipfile
import zlib
from collections.abc import Iterable
from html import escape
from xml.etree import ElementTree

import anydoc

from sitecomb.content.files.converted import ConvertedFile, FileInfo
from sitecomb.core.errors import UnreadableDocument
from sitecomb.core.reasons import Reason

_PROPERTIES = re.compile(r"docProps/core\.xml|meta\.xml|.*\.opf")
_MAX_PROPERTIES_BYTES = 2**22
_STYLES = {"code": "code", "bold": "b", "italic": "i", "strike": "s"}


def convert_office(body: bytes) -> ConvertedFile:
    file_type = anydoc.format_from_bytes(body)
    if file_type == "xlsx" or (file_type is None and zipfile.is_zipfile(io.BytesIO(body))):
        raise UnreadableDocument(Reason.NOT_TEXT, "it is a workbook or an archive")
    try:
        # An encrypted Word or PowerPoint file does not show its type.
        document = anydoc.to_document(body, file_type or "docx")
    except anydoc.EncryptedError as error:
        raise UnreadableDocument(Reason.ENCRYPTED, "the document is encrypted") from error
    except anydoc.ResourceLimitError as error:
        message = f"the document is too large once unpacked ({error.limit})"
        raise UnreadableDocument(Reason.TOO_LARGE, message) from error
    except anydoc.ConvertError as error:
        raise UnreadableDocument(Reason.DAMAGED, "the document is damaged") from error
    html = _OfficeWriter(document).write()
    if document.assets and not re.sub(r"<[^>]*>", "", html).strip():
        raise UnreadableDocument(Reason.SCANNED, "the document is scanned: it has only pictures")
    return ConvertedFile(str(file_type), html, _info(body), {})


def _info(body: bytes) -> FileInfo:
    """All three kinds of archive describe themselves in Dublin Core. Older formats give none."""
    found: dict[str, str] = {}
    damage = (zipfile.BadZipFile, zlib.error, ElementTree.ParseError)
    with contextlib.suppress(*damage), zipfile.ZipFile(io.BytesIO(body)) as archive:
        if name := next(filter(_PROPERTIES.fullmatch, archive.namelist()), None):
            with archive.open(name) as file:
                root = ElementTree.fromstring(file.read(_MAX_PROPERTIES_BYTES))
            for element in root.iter():
                key = (
                    element.get("property", "").partition(":")[2] or element.tag.rpartition("}")[2]
                )
                found.setdefault(key, (element.text or "").strip())

    def first(*keys: str) -> str:
        return next(filter(None, map(found.get, keys)), "")

    # In OpenDocument, `creator` and `date` are of the last edit.
    was_edited = "creation-date" in found
    return FileInfo(
        title=first("title"),
        author=first("initial-creator", "creator"),
        description=first("description", "subject"),
        language=first("language"),
        published=first("created", "creation-date", "date"),
        modified=first("date" if was_edited else "modified"),
    )


class _OfficeWriter:
    """Writes anydoc's model of a document."""

    def __init__(self, document: anydoc.Document) -> None:
        self._document = document
        self._numbers = {note.id: number for number, note in enumerate(document.notes, 1)}

    def write(self) -> str:
        notes = "".join(f"<li>{self._blocks(note.blocks)}</li>" for note in self._document.notes)
        return self._blocks(self._document.blocks) + (notes and f"<hr><ol>{notes}</ol>")

    def _blocks(self, blocks: Iterable[anydoc.Block] | None) -> str:
        return "".join(map(self._block, blocks or ()))

    def _block(self, block: anydoc.Block) -> str:
        if block.list:
            return self._list(block.list)
        if block.table:
            return self._table(block.table)
        match block.kind:
            case "block_quote":
                return f"<blockquote>{self._blocks(block.blocks)}</blockquote>"
            case "code_block":
                language, code = escape(block.lang or ""), escape(block.text or "")
                return f'<pre data-lang="{language}">{code}</pre>'
            case "math":
                return f'<math display="block" alttext="{escape(block.text or "")}"></math>'
            case "rule":
                return "<hr>"
        tag = f"h{min(block.level, 6)}" if block.level else "p"
        return f"<{tag}>{self._inlines(block.content)}</{tag}>"

    def _list(self, group: anydoc.List) -> str:
        """Markdown counts in plain numbers, so a label such as `4.2(a)` becomes text."""
        if any(item.marker_label for item in group.items):
            return "".join(
                self._blocks(item.blocks).replace(">", f">{escape(item.marker_label or '')} ", 1)
                for item in group.items
            )
        tag = "ul" if group.marker == "bullet" else "ol"
        items = "".join(f"<li>{self._blocks(item.blocks)}</li>" for item in group.items)
        return f'<{tag} start="{group.start}">{items}</{tag}>'

    def _table(self, table: anydoc.Table) -> str:
        rows = []
        for at, slots in enumerate(table.grid):
            tag = "th" if at < max(table.header_rows, 1) else "td"
            rows.append("<tr>")
            for cell in filter(None, (slot.cell for slot in slots)):
                spans = f"colspan={cell.col_span} rowspan={cell.row_span}"
                rows.append(f"<{tag} {spans}>{self._blocks(cell.blocks)}")
        role = "presentation" if table.kind == "layout" else "table"
        return f"<table role={role}>{''.join(rows)}</table>"

    def _inlines(self, inlines: Iterable[anydoc.Inline] | None) -> str:
        return "".join(map(self._inline, inlines or ()))

    def _inline(self, inline: anydoc.Inline) -> str:
        match inline.kind:
            case "link":
                html = self._inlines(inline.content)
                if inline.target and inline.target.kind == "external":
                    return f'<a href="{escape(inline.target.value)}">{html}</a>'
                return html  # No URL leads to a place inside such a file.
            case "image":
                return escape(inline.alt or "")
            case "note_ref":
                return f" ({self._numbers.get(inline.note_id or '', '*')})"
            case "line_break":
                return "<br>"
            case "math":
                return f'<math alttext="{escape(inline.text or "")}"></math>'
            case "checkbox":
                return "☑ " if inline.checked else "☐ "
        html = escape(inline.text or "")
        for style, tag in _STYLES.items():
            html = f"<{tag}>{html}</{tag}>" if getattr(inline.style, style, False) else html
        return html
