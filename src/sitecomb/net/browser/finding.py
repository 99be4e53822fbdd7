"""Where Chrome is installed."""

import importlib.util
import os
import shutil
import sys
from collections.abc import Iterator

from sitecomb.errors import FetchError
from sitecomb.extras import install_line
from sitecomb.options.browser import ChromeOptions

_COMMANDS = (
    "google-chrome",
    "google-chrome-stable",
    "chromium",
    "chromium-browser",
    "chrome",
    "microsoft-edge",
)
_MAC_APPS = ("Google Chrome", "Chromium", "Microsoft Edge")
_WINDOWS_FOLDERS = ("PROGRAMFILES", "PROGRAMFILES(X86)", "LOCALAPPDATA")
_WINDOWS_PROGRAMS = (
    r"Google\Chrome\Application\chrome.exe",
    r"Chromium\Application\chrome.exe",
    r"Microsoft\Edge\Application\msedge.exe",
)
_INSTALL_LINES = {
    "darwin": "brew install --cask google-chrome",
    "win32": "winget install Google.Chrome",
}


def find_chrome(options: ChromeOptions) -> str | None:
    """The program to start, or None for a running one. Raises FetchError with what to install."""
    named = options.chrome or os.environ.get("SITECOMB_CHROME")
    candidates = [os.fspath(named)] if named else usual_places(sys.platform)
    program = next(filter(None, map(shutil.which, candidates)), None)
    steps = [] if importlib.util.find_spec("playwright") else [install_line("browser")]
    if not program and not options.cdp_url:
        steps.append(_INSTALL_LINES.get(sys.platform, "sudo apt-get install chromium"))
    if steps:
        why = f"{named} is no program" if named and not program else "there is no browser"
        raise FetchError(
            "no-browser", f"{why} to render pages; install one: {', then '.join(steps)}"
        )
    return None if options.cdp_url else program


def usual_places(platform: str) -> Iterator[str]:
    yield from _COMMANDS
    if platform == "darwin":
        for folder in ("/Applications", os.path.expanduser("~/Applications")):  # noqa: PTH111
            yield from (f"{folder}/{app}.app/Contents/MacOS/{app}" for app in _MAC_APPS)
    if platform == "win32":
        folders = [os.environ[name] for name in _WINDOWS_FOLDERS if name in os.environ]
        yield from (f"{folder}\\{program}" for program in _WINDOWS_PROGRAMS for folder in folders)
