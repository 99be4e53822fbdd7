"""TOML, with the cause named where a person's typing is not quite that."""

import re
import tomllib
from typing import Any

from sitecomb.cli.textfile import NOT_UNICODE, read_text
from sitecomb.core.errors import OptionsError

BACKSLASH = "a backslash needs 'single quotes', as in 'C:\\data\\pages.jsonl'"

# The line itself is never quoted, as it may hold a password.
_SLIPS = {
    "[“”‘’]": "use straight quotes, not curly ones",
    "[\xa0\u200b]": "it has a no-break or invisible space",
    "\ufffd": f"it {NOT_UNICODE}",
    r'"[^"]*\\': BACKSLASH,
    r"=\s*(?i:true|false|yes|no|on|off)\s*(?:#|$)": "write true or false, in lower case",
    r"=\s*\d+[, ]\d+\s*(?:#|$)": "write a number as 0.5 or 1000",
    r"^[^=\[]*$": "write name = value, or begin a title or a note with #",
    r"""=\s*(?![\d.]+\s*$|(?:true|false)\b)[^\s"'\[{]""": 'put text in "quotes"',
}


def read_toml(path: str) -> dict[str, Any]:
    text = read_text(path)
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        place = re.search(r"at line (\d+)", str(error))
        line = (
            text.rstrip("\n").split("\n")[-1] if not place else text.split("\n")[int(place[1]) - 1]
        )
        hint = next((f"; {hint}" for slip, hint in _SLIPS.items() if re.search(slip, line)), "")
        raise OptionsError(f"{path} is not valid TOML: {error}{hint}") from error
    except (ValueError, RecursionError) as error:
        raise OptionsError(f"{path} has a value that is too long or nested too deeply") from error
