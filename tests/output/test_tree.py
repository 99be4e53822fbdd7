import html
import itertools
import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import msgspec
import pytest
import yaml
from markdown_it import MarkdownIt

from sitecomb.core.errors import OutputError
from tests.output.writing import NOON, SITE, export, files_in, opened, page
from tests.support.memory import peak_memory

MANIFEST = ".sitecomb-manifest.jsonl"


def removed(url, **fields):
    return page(url, change="removed", content=None, **fields)


def everything_in(folder):
    return sorted(path.relative_to(folder).as_posix() for path in Path(folder).rglob("*"))


def index_links(path="out/llms.txt"):
    """The text of each link, by its target."""
    links = {}
    for block in MarkdownIt().parse(Path(path).read_text("utf-8")):
        for token, following in itertools.pairwise(block.children or ()):
            if token.type == "link_open":
                links[token.attrs["href"]] = following.content
    return links


def git(*arguments):
    settings = ["-c", "user.name=test", "-c", "user.email=t@example.com", "-c", "commit.gpgsign=0"]
    return subprocess.check_output(["git", *settings, *arguments], cwd="out", encoding="utf-8")


def test_front_matter_is_yaml_whatever_the_page_says():
    title = 'no: "x"\n---\n#\\ \x7f\x85\u2028\ufeff 🍵'
    data = {"sku": "007", "on": [True, None, 1e16, -2.5e-7, 3], "a: b": float("inf")}
    metadata = {"language": "no", "published": "2026-05-12"}
    export("out/", [page("/a", title=title, data=data, metadata=metadata, content="# Tea\n\n---")])
    opening, front_matter, body = Path("out/a.md").read_text("utf-8").split("---\n", 2)
    assert (opening, body) == ("", "\n# Tea\n\n---\n")
    stated = {"url": f"{SITE}/a", "generator": "sitecomb", "title": title, "data": data}
    assert yaml.safe_load(front_matter) == stated | metadata


def test_the_index_lists_the_pages_of_every_run():
    title = "Tea](https://tea.test) <b>*&amp;* `_a_`\\"
    export("out/", [page("/guides/tea", title=title), page("/old")])
    described = page("/", title=None, metadata={"description": "Loose\n\n# [tea](x)"})
    export("out/", [described, removed("/old"), page("https://blog.example.com/a")])
    assert index_links() == {
        "index.md": f"{SITE}/",
        "guides/tea.md": title,
        "_sites/blog.example.com/a.md": "Tea",
    }
    headings = [line for line in Path("out/llms.txt").read_text().split("\n") if line[:1] == "#"]
    assert headings == ["# example.com", "## Pages", "## guides", "## blog.example.com"]


@pytest.mark.slow
def test_the_llms_txt_package_reads_the_index():
    from llms_txt import parse_llms_file

    pages = [
        page("/a(1)", title="[Draft] a[0] (old)"),
        page("/%3F/b"),
        page("/guides/c", title="]"),
    ]
    pages.append(page("/guides/d", metadata={"description": "See [e](f): g"}))
    export("out/", pages)
    index = parse_llms_file(Path("out/llms.txt").read_text())
    assert (index.title, index.summary[:21]) == ("example.com", "Web pages as markdown")
    links = {link.url: link.title for section in index.sections.values() for link in section}
    assert {url: html.unescape(title) for url, title in links.items()} == index_links()
    assert len(links) == 4
    assert all(Path("out", url).is_file() for url in links)


def test_a_quiet_run_touches_no_file():
    export("out/", [page("/a"), page("/b/c")])
    for name in files_in("out"):
        os.utime(f"out/{name}", (0, 0))
    moving = {"run": 2, "status": 304, "lastmod": NOON, "checked_at": NOON, "fetched_at": NOON}
    moving |= {"site": "http://www.example.com", "metadata": {"modified": "today"}}
    export("out/", [page(url, change="unchanged", **moving) for url in ("/b/c", "/a")])
    assert {Path("out", name).stat().st_mtime for name in files_in("out")} == {0}


def test_git_sees_only_what_changed():
    export("out/", map(page, ["/same", "/edited", "/failed", "/skipped", "/x/y/gone"]))
    for step in (["init", "-q"], ["add", "."], ["commit", "-qm", "First"]):
        git(*step)
    outcomes = [page(f"/{word}", change=word, content="Oops") for word in ("failed", "skipped")]
    edited = page("/edited", change="changed", content="New")
    export("out", [*outcomes, edited, removed("/x/y/gone"), removed("/never"), page("/new")])
    changes = {f" M {MANIFEST}", " M llms.txt", " M edited.md", " D x/y/gone.md", "?? new.md"}
    assert set(git("status", "--porcelain").splitlines()) == changes
    assert not Path("out/x").exists()


@pytest.mark.parametrize("lost", ["a.md", "llms.txt", MANIFEST])
def test_a_missing_file_is_written_again(lost):
    before = files_in(export("out/", [page("/a")]))
    Path("out", lost).unlink()
    assert files_in(export("out/", [page("/a", change="unchanged")])) == before


def test_our_files_are_known_with_windows_line_endings():
    for name, text in files_in(export("out/", [page("/a")])).items():
        Path("out", name).write_bytes(text.replace(b"\n", b"\r\n"))
    assert everything_in(export("out/", [removed("/a")])) == [MANIFEST, "llms.txt"]


def test_a_page_stays_while_any_site_has_it():
    blog = "https://blog.example.com"
    export("out/", [page(f"{blog}/a"), page(f"{blog}/a", site=blog)])
    export("out/", [removed(f"{blog}/a")])
    assert Path("out/_sites/blog.example.com/a.md").exists()
    export("out/", [removed(f"{blog}/a", site=blog)])
    assert everything_in("out") == [MANIFEST, "llms.txt"]


def test_without_a_commit_nothing_changes():
    before = files_in(export("out/", [page("/a")]))
    for folder in ("out/", "new/deeper/"):
        with opened(folder) as output:
            output.write([removed("/a"), page("/b")])
    assert output.tree
    assert (files_in("out"), Path("new").exists()) == (before, False)


def test_the_users_files_are_never_overwritten_or_deleted():
    mine = dict.fromkeys(["a.md", "llms.txt", "file", "README.md", "b/notes"], b"Mine")
    mine["copy.md"] = files_in(export("other/", [page("/a")]))["a.md"]
    Path("out/b").mkdir(parents=True)
    for name, text in mine.items():
        Path("out", name).write_bytes(text)
    urls = ["/a", "/file/a", "/readme", "/b/c", "/copy"]

    export("out/", map(page, urls))
    links = index_links("out/llms-sitecomb.txt")
    assert len(set(links) - set(mine) - {"readme.md"}) == len(urls)
    assert all(Path("out", name).is_file() for name in links)
    export("out/", map(removed, urls))
    assert files_in("out").keys() == {*mine, MANIFEST, "llms-sitecomb.txt"}
    assert mine.items() <= files_in("out").items()


@pytest.mark.parametrize("later", [removed("/a"), page("/a", content="New")])
def test_a_file_that_the_user_replaced_is_theirs(later):
    export("out/", [page("/a")])
    Path("out/a.md").write_text("Mine")
    assert files_in(export("out/", [later]))["a.md"] == b"Mine"


@pytest.mark.parametrize("later", [removed, lambda url: page(url, content="New")])
def test_links_are_not_followed(later):
    urls = ["/a", "/b", "/guides/tea"]
    outside = files_in(export("outside/", map(page, urls)))
    Path("out").mkdir()
    shutil.copy(f"outside/{MANIFEST}", "out")
    links = {"a.md": "a.md", "b.md": "missing.md", "guides": "guides", "llms.txt": "llms.txt"}
    for name, target in links.items():
        Path("out", name).symlink_to(f"../outside/{target}")
    export("out/", map(later, urls))
    assert files_in("outside") == outside
    assert all(Path("out", name).is_symlink() for name in links)


@pytest.mark.parametrize("later", [removed("/a"), page("/a", content="New")])
@pytest.mark.parametrize("victim", ["../kept.md", "kept.md"])
def test_an_edited_manifest_cannot_name_another_file(victim, later):
    before = files_in(export("out/", [page("/a")]))
    Path("out", victim).write_bytes(before["a.md"])
    Path("out", MANIFEST).write_bytes(before[MANIFEST].replace(b"a.md", victim.encode()))
    export("out/", [later])
    assert Path("out", victim).read_bytes() == before["a.md"]


@pytest.mark.parametrize("text", [b"", b"<<<<<<< HEAD\n", b'{"sitecomb":2,"home":""}\n', b"\xff"])
def test_a_manifest_that_cannot_be_read_is_refused_at_once(text):
    Path(MANIFEST).write_bytes(text)
    with pytest.raises(OutputError, match="delete it"), opened("./"):
        pass
    assert files_in(".") == {MANIFEST: text}


def test_a_file_is_no_place_for_a_tree():
    Path("out").write_text("Mine")
    with pytest.raises(OutputError, match="cannot write out"), opened("out", output_type="tree"):
        pass


@pytest.mark.slow
def test_memory_does_not_grow_with_the_pages():
    folders = iter(["first", "second", "third", "out"])

    def peak(count):
        def write():
            export(f"{next(folders)}/", (page(f"/{n}", title="Tea " * 50) for n in range(count)))

        return peak_memory(write)

    assert peak(200) + 250_000 > peak(800)
    assert list(index_links()) == sorted(f"{n}.md" for n in range(800))


def test_runs_that_share_a_tree_keep_each_others_pages():
    with ThreadPoolExecutor() as pool:
        runs = [[page(f"/{run}/{n}") for n in range(10)] for run in range(4)]
        list(pool.map(lambda pages: export("out/", pages), runs))
    assert len(index_links()) == 40


KILL_AT_EVERY_STEP = """
import itertools, os, shutil, sys
import msgspec
import sitecomb.output.tree
from sitecomb.options.output import OutputOptions
from sitecomb.output import open_output
from sitecomb.core.records import Page

pages = msgspec.json.decode(sys.stdin.read(), type=list[Page])
for last in itertools.count():
    folder = shutil.copytree("before", f"killed/{last}")
    if not os.fork():
        steps = itertools.count()
        def watch(event, arguments):
            if event in ("os.mkdir", "os.rename", "os.remove", "os.rmdir") and next(steps) == last:
                os.kill(os.getpid(), 9)
        sys.addaudithook(watch)
        with open_output(OutputOptions(output=folder), default_type="jsonl", kind="page") as output:
            output.write(pages)
            output.commit()
        os._exit(0)
    if not os.WIFSIGNALED(os.wait()[1]):
        break
"""


@pytest.mark.slow
@pytest.mark.parametrize("earlier", [[], ["/a", "/x/y/gone", "/twin"]], ids=["first", "later"])
def test_after_a_kill_at_any_step_the_same_records_give_the_right_tree(earlier):
    export("before/", map(page, earlier))
    pages = [page("/a", content="New"), removed("/x/y/gone"), removed("/twin"), page("/p/q")]
    pages += [page("http://example.com/twin"), page("http://www.example.com/twin")]
    right = export(shutil.copytree("before", "right"), pages)
    script = [sys.executable, "-c", KILL_AT_EVERY_STEP]
    subprocess.run(script, input=msgspec.json.encode(pages), check=True, timeout=120)

    killed = list(Path("killed").iterdir())
    assert len(killed) > 10
    for folder in killed:
        export(folder, pages)
        assert (everything_in(folder), files_in(folder)) == (everything_in(right), files_in(right))
