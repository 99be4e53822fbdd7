"""How a page is converted."""

from dataclasses import dataclass
from typing import Literal, get_args

from sitecomb.options.fields import Options, one_of, option, switch

Format = Literal["markdown", "text", "html"]


@dataclass(frozen=True, kw_only=True)
class ContentOptions(Options):
    """Content"""

    format: Format = option(
        "markdown", one_of(*get_args(Format)), "markdown, text or html.", metavar="FORMAT"
    )
    main_content: bool = option(
        True, switch, "Convert all that a reader sees, not the main content.", flag="--whole-page"
    )
    links: bool = option(True, switch, "Keep only the text of links.", flag="--no-links")
