"""How to add an optional part to this installation."""

import re
import shlex
import subprocess
import sys

_join = subprocess.list2cmdline if sys.platform == "win32" else shlex.join


def install_line(extra: str) -> str:
    """A command that names the extra's own packages, and the Python that needs them.

    So it works from any folder, whether sitecomb came from a wheel, a git URL or its source.
    """
    from importlib import metadata  # Slow to import, and only an error needs it.

    try:
        installed = metadata.distribution("sitecomb")
    except metadata.PackageNotFoundError:
        return f"""pip install ".[{extra}]" in sitecomb's source folder"""
    # The build has already replaced an extra that includes another by that one's packages.
    requirements = (each.partition(";") for each in installed.requires or ())
    marker = re.compile(rf"""extra == ["']{extra}["']""")
    packages = [package.strip() for package, _, when in requirements if marker.search(when)]
    # An environment that uv made has no pip.
    is_uv = (installed.read_text("INSTALLER") or "").strip() == "uv"
    installer = (
        ["uv", "pip", "install", "--python", sys.executable]
        if is_uv
        else [sys.executable, "-m", "pip", "install"]
    )
    return _join([*installer, *packages])
