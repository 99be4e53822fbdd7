"""What a person meets who has not read the manual."""

import subprocess
import sys

import pytest

import sitecomb
from tests.support.commands import COMMANDS
from tests.support.running import QUICK, launch, run

URL = "http://127.0.0.1:1"


def main_after(preamble, *arguments):
    script = f"import sys\n{preamble}\nfrom sitecomb.cli import main\nmain()"
    command = [sys.executable, "-c", script, *arguments]
    return subprocess.run(command, capture_output=True, text=True, input=f"{URL}/a\n")


def test_help_says_in_full_what_each_command_does():
    shown = " ".join(run("--help").stdout.split())
    assert all(f"{name} {it.get_short_help_str(200)}" in shown for name, it in COMMANDS.items())


@pytest.mark.parametrize(
    ("arguments", "hint"),
    [
        (["craw"], "Did you mean 'crawl'?"),
        (["help"], "Did you mean '--help'?"),
        ([URL], "A command comes first"),
        (["crawl", URL, "--limit", "3"], "--max-pages"),
        (["urls", URL, "--format", "csv"], "--output-type"),
        (["crawl", URL, "--format", "json"], "--output-type"),
        (["watch", URL], "such as --every 6h"),
    ],
)
def test_a_mistake_gets_a_hint(arguments, hint):
    result = run(*arguments)
    assert result.returncode == 2
    assert hint in result.stderr


@pytest.mark.parametrize(
    ("arguments", "needless"),
    [
        (["--version"], {"msgspec", "sitecomb.sitemap"}),
        (
            ["parse", "-"],
            {"aiohttp", "yarl", "sqlalchemy", "sitecomb.auditor", "sitecomb.cli.commands.crawl"},
        ),
    ],
)
def test_a_command_loads_only_what_it_needs(arguments, needless):
    result = main_after("import atexit; atexit.register(lambda: print(*sys.modules))", *arguments)
    assert result.returncode == 0
    assert not needless & set(result.stdout.split())


@pytest.mark.parametrize("module", ["click", "msgspec"])
def test_ctrl_c_while_it_loads(module):
    preamble = f"""
import signal
def press(event, arguments):
    if event == "import" and arguments[0] == {module!r}:
        signal.raise_signal(signal.SIGINT)
signal.signal(signal.SIGINT, signal.default_int_handler)
sys.addaudithook(press)
"""
    result = main_after(preamble, "parse", "-")
    assert (result.returncode, result.stderr) == (130, "sitecomb: interrupted\n")


@pytest.mark.slow
def test_reading_the_store_into_a_pipe_that_closes(site):
    site.publish([f"/{n}/{'long' * 400}" for n in range(40)])
    assert len(list(sitecomb.crawl(site.url, db="sitecomb.db", **QUICK))) == 40
    for arguments in (["export"], ["export", "--format", "text"], ["changes"]):
        with launch(*arguments) as process:
            process.stdout.close()
            assert (process.stderr.read(), process.wait()) == ("", 141)
