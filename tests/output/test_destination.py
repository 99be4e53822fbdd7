"""What holds for every format."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import openpyxl
import pyarrow.parquet as pq
import pytest

from sitecomb.core.errors import OptionsError, OutputError
from sitecomb.output import parquet, xlsx
from tests.output.writing import FILES, SITE, entries, export, files_in, opened, page, read
from tests.support.memory import peak_memory

WRITE_URLS = """
import os, resource, sys
from sitecomb.core.errors import OutputError
from sitecomb.options.output import OutputOptions
from sitecomb.output import open_output
from sitecomb.sitemap import UrlEntry

{first}
try:
    with open_output(OutputOptions(**{options!r}), default_type="txt") as output:
        output.write(UrlEntry("https://example.com/" + os.urandom(20).hex()) for _ in range(500))
        {then}
        output.commit()
except OutputError as error:
    sys.exit(str(error))
"""


def write_in_another_process(then="", first="", **options):
    script = WRITE_URLS.format(options=options, first=first, then=then)
    return subprocess.run([sys.executable, "-c", script], capture_output=True, timeout=120)


@pytest.mark.parametrize("suffix", FILES)
def test_batches_come_back_in_order_when_another_thread_commits(suffix):
    path = Path(f"out.{suffix}")
    with opened(path) as output, ThreadPoolExecutor() as pool:
        counts = [output.write(map(page, batch)) for batch in (["/a", "/茶"], [], ["/c"])]
        assert not path.exists()
        pool.submit(output.commit).result()
    assert (counts, output.tree) == ([2, 0, 1], None)
    assert [row["url"] for row in read(path)] == [f"{SITE}/a", f"{SITE}/茶", f"{SITE}/c"]
    assert list(Path().iterdir()) == [path]


@pytest.mark.parametrize("suffix", FILES)
def test_no_records_give_a_valid_file(suffix):
    assert read(export(f"out.{suffix}", [])) == []


def test_an_empty_table_has_its_header():
    fields = ["url", "title"]
    assert export("t.csv", [], fields=fields).read_text("utf-8-sig") == "url,title\n"
    assert pq.read_schema(export("t.parquet", [], fields=fields)).names == fields
    sheet = openpyxl.load_workbook(export("t.xlsx", [], fields=fields)).active
    assert list(sheet.values) == [("url", "title")]


@pytest.mark.parametrize("suffix", FILES)
def test_half_a_surrogate_pair_does_not_stop_the_file(suffix):
    (row,) = read(export(f"out.{suffix}", [page("/a\ud83d", metadata={"title": "\udc00"})]))
    assert row["url"].startswith(f"{SITE}/a")


@pytest.mark.parametrize("suffix", FILES)
def test_without_a_commit_the_old_file_stays(suffix):
    Path(f"out.{suffix}").write_text("yesterday")
    with opened(f"out.{suffix}") as output:
        output.write([page()])
    assert files_in(".") == {f"out.{suffix}": b"yesterday"}
    assert len(list(Path().iterdir())) == 1


@pytest.mark.parametrize("suffix", ["csv", "xlsx", "parquet"])
def test_the_next_run_clears_up_after_a_killed_one(suffix):
    path = Path(f"out.{suffix}")
    assert write_in_another_process("os.kill(os.getpid(), 9)", output=path.name).returncode == -9
    assert list(Path().iterdir())
    assert not path.exists()
    export(path, [page()])
    assert list(Path().iterdir()) == [path]


@pytest.mark.parametrize("suffix", FILES)
def test_two_runs_to_one_path_each_give_a_whole_file(suffix):
    path = Path(f"out.{suffix}")
    with opened(path) as first, opened(path) as second:
        first.write([page("/first")])
        second.write([page("/second")])
        for output, name in [(first, "first"), (second, "second")]:
            output.commit()
            assert [row["url"] for row in read(path)] == [f"{SITE}/{name}"]
    assert list(Path().iterdir()) == [path]


@pytest.mark.slow
def test_another_process_leaves_a_draft_that_is_in_use():
    # Processes in different containers often have the same id.
    contained = f"os.getpid = lambda: {os.getpid()}"
    with opened("out.xlsx") as output:
        output.write([page("/ours")])
        assert write_in_another_process(first=contained, output="out.xlsx").returncode == 0
        output.commit()
    assert [row["url"] for row in read(Path("out.xlsx"))] == [f"{SITE}/ours"]


@pytest.mark.slow
def test_runs_that_start_together_do_not_delete_each_others_drafts():
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda n: export("out.txt", [page(f"/{n}")]), range(400)))
    assert list(Path().iterdir()) == [Path("out.txt")]


@pytest.mark.slow
@pytest.mark.parametrize("suffix", ["json", "xlsx", "parquet"])
def test_a_disk_that_fills_at_the_end_gives_one_line_and_leaves_nothing(suffix):
    limit = "resource.setrlimit(resource.RLIMIT_FSIZE, (5000, 5000))"
    done = write_in_another_process(limit, output=f"out.{suffix}")
    assert done.stderr.decode() == f"cannot write out.{suffix}: File too large\n"
    assert list(Path().iterdir()) == []


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
@pytest.mark.parametrize("output_type", FILES)
def test_a_full_device(output_type):
    with pytest.raises(OutputError, match="cannot write /dev/full: No space left"):
        export("/dev/full", entries(500), kind="url", output_type=output_type)


@pytest.mark.parametrize("output_type", FILES)
def test_a_closed_pipe_is_not_an_output_error(output_type, monkeypatch):
    reading, writing = os.pipe()
    os.close(reading)
    with os.fdopen(writing, "wb", buffering=0) as pipe:
        monkeypatch.setattr(sys, "stdout", type("Stdout", (), {"buffer": pipe}))
        with pytest.raises(BrokenPipeError):
            export("-", entries(500), kind="url", output_type=output_type)


@pytest.mark.slow
@pytest.mark.parametrize("suffix", ["csv", "xlsx", "parquet"])
def test_a_table_can_go_down_a_pipe(suffix):
    path = Path(f"piped.{suffix}")
    path.write_bytes(write_in_another_process(output_type=suffix).stdout)
    assert not path.read_bytes().startswith("\ufeff".encode())
    assert len(read(path)) == 500


def test_standard_output_has_each_batch_at_once(capfd):
    with opened(None, fields="url") as output:
        output.write([page("/a")])
        assert capfd.readouterr().out == f'{{"url":"{SITE}/a"}}\n'


@pytest.mark.parametrize(
    ("path", "how", "error", "cause"),
    [
        ("out.doc", {}, OptionsError, r"\.xlsx, \.parquet"),
        ("out.tree", {}, OptionsError, "cannot tell how to write"),
        ("missing/out.xlsx", {}, OutputError, "cannot write missing/out.xlsx"),
        ("x" * 300 + ".csv", {}, OutputError, "cannot write"),
        ("out.csv", {"fields": "titel"}, OptionsError, r"did you mean title\?"),
        ("out.csv", {"fields": " , "}, OptionsError, "fields must be names"),
        ("out/", {"kind": "url"}, OptionsError, "only pages"),
        ("out/", {"output_type": "csv"}, OptionsError, "csv needs a file"),
        ("out/", {"fields": "url"}, OptionsError, "no columns"),
        (None, {"output_type": "tree"}, OptionsError, "needs a folder"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_what_cannot_be_written_is_refused_at_once(path, how, error, cause):
    with pytest.raises(error, match=cause), opened(path, **how):
        pass
    assert list(Path().iterdir()) == []


def test_parquet_without_its_extra_gives_the_install_line(monkeypatch):
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    monkeypatch.delitem(sys.modules, "sitecomb.output.parquet")
    with pytest.raises(OptionsError, match=r"pip install .*pyarrow>="), opened("out.parquet"):
        pass
    assert list(Path().iterdir()) == []


def test_heavy_libraries_load_only_for_their_format():
    loaded = "print([name for name in ('xlsxwriter', 'pyarrow') if name in sys.modules])"
    assert write_in_another_process(loaded, output="out.csv").stdout == b"[]\n"


@pytest.mark.slow
@pytest.mark.parametrize("suffix", FILES)
def test_memory_does_not_grow_with_the_rows(suffix, monkeypatch):
    monkeypatch.setattr(parquet, "GROUP_ROWS", 200)
    monkeypatch.setattr(xlsx, "MAX_LINKS", 200)

    def peak(count):
        return peak_memory(
            lambda: export(f"out.{suffix}", entries(count), kind="url", fields="url")
        )

    assert peak(1000) + 150_000 > peak(5000)
