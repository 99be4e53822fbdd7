"""Does the sitemap fuzzer catch faults that are planted in a copy of the parser?

`python fuzz/planted.py [RUNS]` gives it that many inputs for each fault.
"""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).parents[1]
FAULTS = {
    "a section in many pieces loses its start": (
        "xml/tokenizer.py",
        '"".join(self._section_parts), [], ""',
        '"".join(self._section_parts[-64:]), [], ""',
    ),
    "a long comment is taken as unclosed": ("xml/tokenizer.py", "= 1_048_576", "= 65_536"),
    "a slice of non-ASCII text drops a byte": (
        "charsets.py",
        "data[:size], data[size:]",
        "data[:size], data[size + 1 :]",
    ),
    "a zone's offset has the wrong sign": ("dates.py", "moment -= offset", "moment += offset"),
    "a URL within the limit is dropped": ("limits.py", "LENGTH = 2048", "LENGTH = 1024"),
    "a file that is cut short counts as whole": (
        "xml/reader.py",
        'self._reporter.truncate("cut-short"',
        'self._reporter.repair("cut-short"',
    ),
    "the fast path keeps &amp;": (
        "xml/fastpath.py",
        "ordinary + unescape(unusual)",
        "ordinary + unusual",
    ),
    "the fast path takes a control character": (
        "xml/fastpath.py",
        "and not has_controls(markup)",
        "",
    ),
    "a template takes an unclosed URL with a space in it": (
        "xml/templates.py",
        " or AMBIGUOUS_END.search(values[number])",
        "",
    ),
    "a template forgets to count its repairs": (
        "xml/templates.py",
        "= template.repairs.copy()",
        "= {}",
    ),
    "an image in its usual form is not checked": (
        "usual_extensions.py",
        "if not is_valid_url(loc := text_of(loc)):",
        "if not (loc := text_of(loc)):",
    ),
}


def inputs_until_caught(file: str, sound: str, faulty: str, runs: str) -> str | None:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(shutil.copytree(ROOT / "src", f"{folder}/src"), "sitecomb/sitemap", file)
        source = path.read_text()
        assert source.count(sound) == 1, f"{file} no longer has {sound!r}"
        path.write_text(source.replace(sound, faulty))
        command = [sys.executable, ROOT / "fuzz/sitemaps.py", f"-runs={runs}", "-seed=1"]
        environment = os.environ | {"PYTHONPATH": f"{folder}/src", "TMPDIR": folder}
        done = subprocess.run(command, env=environment, capture_output=True, errors="replace")
    count = re.search(r"number_of_executed_units: (\d+)", done.stderr)
    assert count, done.stderr[-2000:]
    return count[1] if done.returncode else None


if __name__ == "__main__":
    missed = 0
    for name, fault in FAULTS.items():
        count = inputs_until_caught(*fault, runs=(sys.argv[1:] or ["50000"])[0])
        print(f"{name}: {f'caught after {count} inputs' if count else 'MISSED'}", flush=True)
        missed += not count
    sys.exit(missed > 0)
