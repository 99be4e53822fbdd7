"""The manual's examples run, with the demo site standing in for example.com.

A `python` block must print the `text` block that follows it. In a `console` block, each `$`
command must print the lines below it, where `...` stands for anything. Other blocks are not run.
"""

import doctest
import os
import re
import subprocess
import sys
from pathlib import Path

import click
import pytest

import sitecomb
from sitecomb.cli.demo_site import DemoSite
from tests.support.commands import COMMANDS

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^(`{3,})(\w*)\n(.*?)^\1$", re.MULTILINE | re.DOTALL)
EXAMPLE = "https://example.com"


def examples(page):
    """Each command with what it should print."""
    blocks = [(language, text) for _, language, text in BLOCK.findall(page.read_text())]
    for (language, text), following in zip(blocks, [*blocks[1:], ("", "")], strict=False):
        if language == "python":
            yield [sys.executable, "-c", text], following[1] if following[0] == "text" else ""
        elif language == "console":
            for step in re.split(r"^\$ ", text, flags=re.MULTILINE)[1:]:
                command, *shown = re.split(r"(?<!\\)\n", step, maxsplit=1)
                yield ["bash", "-o", "pipefail", "-c", command], "".join(shown)
        elif named := re.match(r"# ([\w-]+\.\w+)\n", text):
            yield ["bash", "-c", f"cat > {named[1]} <<'END'\n{text}END"], ""


@pytest.mark.slow
@pytest.mark.parametrize("page", [p for p in PAGES if any(examples(p))], ids=lambda page: page.name)
def test_examples_print_what_the_page_shows(page, dead_port):
    environment = os.environ | {
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
        # An example that names any other host fails here, and does not leave the machine.
        **dict.fromkeys(["http_proxy", "https_proxy"], f"http://127.0.0.1:{dead_port}"),
        "no_proxy": "127.0.0.1",
    }
    with DemoSite() as site:
        for command, shown in examples(page):
            done = subprocess.run(
                [part.replace(EXAMPLE, site.url) for part in command],
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                encoding="utf-8",
                env=environment,
            )
            printed = done.stdout.replace(site.url, EXAMPLE)
            assert done.returncode == 0, printed
            if not doctest.OutputChecker().check_output(shown, printed, doctest.ELLIPSIS):
                assert printed == shown


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"`[^`\n]*`", "", BLOCK.sub("", page.read_text()))
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_every_public_name_is_in_the_manual():
    manual = "".join(page.read_text() for page in PAGES)
    assert [name for name in sitecomb.__all__ if not re.search(rf"\b{name}\b", manual)] == []


def command_reference():
    """A section for each command, and a table for each group of flags where it first occurs."""
    sections, tables = [], {}
    for name, command in COMMANDS.items():
        context = click.Context(command)
        usage = " ".join(["sitecomb", name, *command.collect_usage_pieces(context)[1:]])
        headings = {}
        for flag in command.params:
            if isinstance(flag, click.Option):
                spelling, meaning = flag.get_help_record(context)
                tables.setdefault(flag.heading, {})[spelling] = meaning
                headings[f"[{flag.heading}](#{flag.heading.lower().replace(' ', '-')})"] = None
        sections.append(
            f"| `{usage}` | {command.get_short_help_str(200)} | {', '.join(headings)} |"
        )
    lines = ["| Command | Does | Flags |", "|---|---|---|", *sections]
    for heading, rows in tables.items():
        lines += ["", f"## {heading}", "", "| Flag | Meaning |", "|---|---|"]
        lines += [f"| `{spelling}` | {meaning} |" for spelling, meaning in rows.items()]
    return "\n".join(lines) + "\n"


def test_the_command_reference_is_current():
    page = ROOT / "docs/commands.md"
    mark = "<!-- Generated from the code: REWRITE_DOCS=1 scripts/test -k reference -->\n\n"
    opening, _, generated = page.read_text().partition(mark)
    if os.environ.get("REWRITE_DOCS"):
        page.write_text(opening + mark + (generated := command_reference()))
    assert generated == command_reference()
