"""Choosing where reports go, and in which format."""

import asyncio
import contextlib
import os
import sys
from pathlib import Path
from typing import cast

from sitecomb.auditor.context import AuditState
from sitecomb.auditor.report.html import write_html
from sitecomb.auditor.report.tables import write_csv, write_json, write_jsonl, write_xlsx
from sitecomb.core.errors import OptionsError
from sitecomb.core.messages import Message
from sitecomb.options.runs import REPORT_TYPES, AuditOptions
from sitecomb.output.files import AtomicFile, writing_to

_WRITERS = {
    "html": write_html,
    "json": write_json,
    "xlsx": write_xlsx,
    "csv": write_csv,
    "jsonl": write_jsonl,
}
"""Each is a generator that pauses between batches, so that a run can be stopped."""


class ReportFiles:
    """The reports of one audit. Entering opens the files, so that a bad path fails early."""

    def __init__(self, options: AuditOptions, audited: str | Path | None) -> None:
        paths = cast("tuple[str, ...]", options.output) or ("-",) * bool(options.output_type)
        named = options.output_type
        self._types = {path: _type_of(path, named, is_alone=len(paths) == 1) for path in paths}
        self._files: dict[str, AtomicFile] = {}
        self._opened = contextlib.ExitStack()
        kept = {os.path.realpath(path) for path in (audited, options.db) if path}
        if clash := next((path for path in paths if os.path.realpath(path) in kept), None):
            raise OptionsError(f"the report needs a file of its own, not {clash}")

    def __enter__(self) -> None:
        with contextlib.ExitStack() as opened:
            for path in self._types.keys() - {"-"}:
                self._files[path] = opened.enter_context(contextlib.closing(AtomicFile(path)))
            self._opened = opened.pop_all()

    def __exit__(self, *exception: object) -> None:
        self._opened.close()

    async def write(self, state: AuditState) -> None:
        for path, report_type in self._types.items():
            file = self._files.get(path)
            stream = file.stream if file else sys.stdout.buffer
            with (
                writing_to(path if file else "to standard output"),
                contextlib.closing(_WRITERS[report_type](stream, state)) as steps,
            ):
                for _ in steps:
                    await asyncio.sleep(0)
                stream.flush()
            if file:
                file.commit()


def _type_of(path: str, named: str | None, *, is_alone: bool) -> str:
    suffix = (named or "json") if path == "-" else Path(path).suffix[1:].lower()
    if not named and suffix not in REPORT_TYPES:
        known = ", ".join(f".{name}" for name in REPORT_TYPES)
        raise OptionsError(
            Message("cannot tell how to write {}: end it in {}, or use {output_type}", path, known)
        )
    if path == "-" and named == "xlsx" and sys.stdout.isatty():
        raise OptionsError(
            Message("xlsx cannot be written to a terminal; use {output} report.xlsx")
        )
    return named if named and (is_alone or suffix not in REPORT_TYPES) else suffix
