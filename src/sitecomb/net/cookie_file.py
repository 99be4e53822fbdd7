"""Reading a cookies.txt, as browser extensions, curl and wget write it."""

import functools
import io
import re
import warnings
from http.cookiejar import Cookie, LoadError, MozillaCookieJar
from os import PathLike
from pathlib import Path

from sitecomb.options.fields import InvalidOption

_HEADER = "# Netscape HTTP Cookie File\n"
_DOMAIN_AND_FLAG = re.compile(r"^(#HttpOnly_)?\.?([^\s#]+)\t(TRUE|FALSE)\t")
_FLAG = re.compile(r"\t(?:true|false)(?=\t)", re.IGNORECASE)


def read_cookie_file(name: str | PathLike[str]) -> tuple[Cookie, ...]:
    """Every cookie in the file, expired or not. No error quotes the file's text."""
    if re.fullmatch(r"[^/\\]+=.*", str(name)) and not Path(name).exists():
        raise InvalidOption("cookies", "must be the path of a cookies.txt file, not a cookie")
    try:
        path = Path(name).expanduser().resolve()
        return _parse(path, path.stat().st_mtime_ns)
    except OSError as error:
        raise InvalidOption("cookies", f"{name} cannot be read: {error.strerror}") from None
    except (ValueError, RuntimeError) as error:
        raise InvalidOption("cookies", f"{name} cannot be used: {error}") from None


@functools.lru_cache(maxsize=1)
def _parse(path: Path, edited: int) -> tuple[Cookie, ...]:
    """Cached, as each site of a list reads it."""
    text = path.read_text("utf-8-sig", "replace")
    if "\0" in text:
        raise ValueError("it is not UTF-8 text; export it as cookies.txt, and save it as UTF-8")
    if text.lstrip().startswith(("[", "{")):
        raise ValueError("it is JSON; export the cookies in Netscape format (cookies.txt)")
    jar = MozillaCookieJar()
    with warnings.catch_warnings(action="ignore"):  # The warning for a bad line may quote it.
        for number, line in enumerate(text.split("\n"), 1):
            try:
                # `load` takes only a file name, and insists on a header that many tools omit.
                source = io.StringIO(_HEADER + _normalized(line))
                jar._really_load(source, "", True, True)  # type: ignore[attr-defined]
            except LoadError:
                raise ValueError(
                    f"line {number} is not a cookie in Netscape format, which has 7 fields"
                    " separated by tabs; export the file again"
                ) from None
    return tuple(jar)


def _normalized(line: str) -> str:
    """Python needs flags in capitals, a leading dot that agrees with its flag, and all six tabs."""
    line = _FLAG.sub(lambda flag: flag[0].upper(), re.sub(" *\t *", "\t", line.strip()), count=2)
    line = _DOMAIN_AND_FLAG.sub(
        lambda m: f"{m[1] or ''}{'.' * (m[3] == 'TRUE')}{m[2].lower()}\t{m[3]}\t", line
    )
    return line + "\t" * (line.count("\t") == 5)
