"""The package as it is installed, away from the checkout. No index is asked for anything."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]


def call(*command, **how):
    done = subprocess.run(command, capture_output=True, encoding="utf-8", **how)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.slow
@pytest.mark.parametrize("way", ["wheel", "git"])
def test_an_installed_copy_crawls(way, site, tmp_path):
    source, target = tmp_path / "source", tmp_path / "installed"
    shutil.copytree(ROOT / "src", source / "src")
    for name in ("pyproject.toml", "README.md", "LICENSE", ".gitignore"):
        shutil.copy(ROOT / name, source)
    if way == "wheel":
        call(sys.executable, "-m", "build", "--no-isolation", source)
        (requirement,) = source.glob("dist/*-py3-none-any.whl")
    else:
        author = ["-c", "user.name=test", "-c", "user.email=test@example.com"]
        for step in (["init"], ["add", "."], [*author, "commit", "--no-gpg-sign", "-m", "All"]):
            call("git", *step, cwd=source)
        requirement = f"git+{source.as_uri()}"
    offline = ["--no-index", "--no-deps", "--no-build-isolation", "--disable-pip-version-check"]
    pip = [sys.executable, "-m", "pip", "install", "--no-compile"]
    call(*pip, *offline, "--target", target, requirement)
    site.publish(["/a"])

    environment = os.environ | {"PYTHONPATH": str(target)}
    home = call(sys.executable, "-c", "import sitecomb; print(sitecomb.__file__)", env=environment)

    assert home.startswith(str(target))
    assert (target / "sitecomb/py.typed").exists()
    assert "All about Page /a." in call(target / "bin/sitecomb", "crawl", site.url, env=environment)

    # With the source gone, pip can still follow the line that names a missing extra.
    shutil.rmtree(source)
    script = "from sitecomb.core.extras import install_line; print(install_line('ray'))"
    line = shlex.split(call(sys.executable, "-c", script, env=environment))
    found = re.findall(r"already satisfied: (\w+)", call(*line, "--dry-run", *offline))
    assert sorted(found) == ["psycopg", "ray"]
