"""Every error that sitecomb raises.

SitecombError
├── OptionsError     an argument cannot be used
├── SitemapError     a sitemap is damaged, and `strict` was asked for
├── NotASitemap      the input is something else
├── ExtractError     a page cannot be converted
├── FetchError       a site or a sitemap cannot be fetched
├── NothingToTake    the site has pages, but the options exclude them all
├── StoreError       the store cannot be opened, read or written
└── OutputError      the results cannot be written
"""

from sitecomb.core.problems import Problem
from sitecomb.core.reasons import Reason


class SitecombError(Exception):
    """The root of all errors that sitecomb raises."""

    @property
    def message(self) -> str:
        """Its text, as a `Message` if that names an option."""
        return self.args[0] if len(self.args) == 1 and isinstance(self.args[0], str) else str(self)


class OptionsError(SitecombError, ValueError):
    """An argument cannot be used."""


class SitemapError(SitecombError):
    """A sitemap is damaged or passes a limit, and `strict` was asked for."""

    def __init__(self, problem: Problem) -> None:
        super().__init__(problem)
        self.problem = problem


class NotASitemap(SitecombError):
    """The input is no sitemap, index, URL list or feed."""


class ExtractError(SitecombError):
    """A page cannot be converted."""

    reason = Reason.CONVERSION


class UnreadableDocument(ExtractError):
    """A PDF or an Office file is scanned, encrypted or damaged, as its `reason` says."""

    def __init__(self, reason: Reason, message: str) -> None:
        super().__init__(reason, message)
        self.reason = reason

    def __str__(self) -> str:
        return str(self.args[1])


class FetchError(SitecombError):
    """A URL cannot be fetched. `code` is a stable name for the cause, such as `timeout`."""

    def __init__(self, reason: Reason, message: str, status: int | None = None) -> None:
        super().__init__(reason, message, status)
        self.reason = reason
        self.status = status
        self._message = message

    @property
    def code(self) -> str:
        return self.reason.value

    @property
    def message(self) -> str:
        return self._message

    def __str__(self) -> str:
        return str(self._message)


class NothingToTake(SitecombError):
    """The site has pages, but the options exclude them all."""


class StoreError(SitecombError):
    """The store cannot be opened, read or written."""


class OutputError(SitecombError):
    """The results cannot be written."""


class SitemapWarning(UserWarning):
    """A sitemap may have lost entries, and no `on_problem` handler was given."""


def unusable_temporary_folder(cause: object) -> StoreError:
    return StoreError(f"cannot use the temporary folder (TMPDIR): {cause}")
