"""Pages a second for each engine, by the wall clock with start-up included."""

import json
import sys
import tempfile
from pathlib import Path

from loopback import serving, wall_seconds

PAGES = 100
TEXT = "<h1>Tea</h1>" + "<p>Tea is steeped, and then it is poured into a warm cup.</p>" * 40
SCRIPT = "fetch('/text' + location.pathname).then(r => r.text()).then(t => root.innerHTML = t)"
KINDS = {
    "plain": f"<title>Tea</title><main>{TEXT}</main>",
    "drawn": '<title>Tea</title><div id="root"></div><script src="/app.js"></script>',
}


def main() -> None:
    paths = [f"/{number}" for number in range(PAGES)]
    with serving() as site:
        site.list_pages(dict.fromkeys(paths, "2026-01-01"))
        site.documents |= {f"/text{path}": TEXT.encode() for path in paths} | {
            "/app.js": SCRIPT.encode()
        }
        for engine, kind in [
            ("static", "plain"),
            ("auto", "plain"),
            ("cdp", "plain"),
            ("auto", "drawn"),
            ("cdp", "drawn"),
        ]:
            site.documents |= dict.fromkeys(paths, KINDS[kind].encode())
            with tempfile.TemporaryDirectory() as folder:
                flags = ["--engine", engine, "--delay", 0, "--concurrency", 8, "-o", "pages.jsonl"]
                seconds = wall_seconds(
                    sys.executable, "-m", "sitecomb", "crawl", site.url, *flags, folder=folder
                )
                records = map(json.loads, Path(folder, "pages.jsonl").read_bytes().splitlines())
                whole = sum((record["content"] or "").count("steeped") == 40 for record in records)
            print(f"{engine:<6} on {kind} pages: {PAGES / seconds:5.1f} pages/s, {whole} whole")


if __name__ == "__main__":
    main()
