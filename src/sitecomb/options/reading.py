"""How a store is read."""

from dataclasses import dataclass

from sitecomb.options.fields import InvalidOption, Options, option, switch, text, whole_number
from sitecomb.options.runs import StoreOptions


@dataclass(frozen=True, kw_only=True)
class ReadingOptions(StoreOptions):
    """Reading"""

    site: str | None = option(None, text, "Read this site alone.", metavar="URL")


@dataclass(frozen=True, kw_only=True)
class ChangesOptions(Options):
    """Changes"""

    run: int | None = option(
        None, whole_number(1), "This run, not each site's latest.", metavar="N"
    )
    after_run: int | None = option(
        None, whole_number(0), "The net change of each page since this run.", metavar="N"
    )
    keep_undone: bool = option(False, switch, "Also give the pages whose changes cancel out.")
    diff: bool = option(False, switch, "Show each change as a unified diff.")

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.run is not None and self.after_run is not None:
            raise InvalidOption("after_run", "cannot be given together with a run")


@dataclass(frozen=True, kw_only=True)
class SearchOptions(Options):
    """Search"""

    limit: int = option(10, whole_number(1), "The most pages to give.", metavar="N")
