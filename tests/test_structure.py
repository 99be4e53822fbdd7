"""Rules for the source that ruff, mypy and import-linter do not check."""

import ast
import dataclasses
import re
from collections import Counter
from pathlib import Path

import pytest

import sitecomb
from sitecomb.options import commands, output, runs

PACKAGE = Path(sitecomb.__file__).parent
TREES = {
    path.relative_to(PACKAGE).as_posix(): ast.parse(path.read_text())
    for path in PACKAGE.rglob("*.py")
}
GROUPS = [*vars(runs).values(), *vars(commands).values(), *vars(output).values()]
OPTIONS = {f.name for g in GROUPS if dataclasses.is_dataclass(g) for f in dataclasses.fields(g)}


def nodes(kind):
    return [
        (path, n) for path, tree in TREES.items() for n in ast.walk(tree) if isinstance(n, kind)
    ]


@pytest.mark.slow
def test_no_class_name_is_used_twice():
    names = Counter(node.name.lstrip("_") for _, node in nodes(ast.ClassDef))
    assert [name for name, count in names.items() if count > 1] == []


@pytest.mark.slow
def test_every_class_with_behaviour_says_what_it_is_for():
    bare = [
        f"{path}: {node.name}"
        for path, node in nodes(ast.ClassDef)
        if any(isinstance(each, ast.FunctionDef | ast.AsyncFunctionDef) for each in node.body)
        and not ast.get_docstring(node)
    ]
    assert bare == []


@pytest.mark.slow
def test_only_the_command_line_spells_flags():
    flags = "|".join(name.replace("_", "-") for name in OPTIONS)
    docstrings = {node.value for _, node in nodes(ast.Expr)}
    # Options hold the command line's help, and only the command line reaches the cluster.
    spelt = [
        f"{path}: {node.value}"
        for path, node in nodes(ast.Constant)
        if not path.startswith(("cli/", "options/", "cluster/"))
        and node not in docstrings
        and re.search(rf"--(?:{flags})(?![\w-])", str(node.value))
    ]
    assert spelt == []


@pytest.mark.slow
def test_messages_name_options_that_exist():
    named = {
        name
        for _, call in nodes(ast.Call)
        if getattr(call.func, "id", None) == "Message"
        for part in ast.walk(call)
        if isinstance(part, ast.Constant)
        for name in re.findall(r"\{([a-z_]+)\}", str(part.value))
    }
    assert "whole_site" in named
    assert named <= OPTIONS
