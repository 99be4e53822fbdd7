"""How a site says that it has no such file, when that is not with a 404."""

from sitecomb.errors import FetchError
from sitecomb.locations import Origin
from sitecomb.net.fetcher import Fetcher
from sitecomb.net.response import Response
from sitecomb.problems import Problem

_PLAIN_403 = "blocked (HTTP 403 Forbidden)"


async def without_plain_absences(
    doubts: list[Problem], fetcher: Fetcher, origin: Origin, *, even_403: bool
) -> list[Problem]:
    """Less the refusals that a file which cannot exist gets too.

    Object stores answer 403 for what they do not have, and a broken error page redirects to itself.
    """
    alike = [
        d for d in doubts if d.code == "redirect-loop" or (even_403 and d.message == _PLAIN_403)
    ]
    if not alike:
        return doubts

    async def ignore(response: Response) -> None:
        pass

    try:
        await fetcher.fetch(f"{origin}/no-such-file-is-expected-here.html", ignore)
    except FetchError as error:
        return [d for d in doubts if d not in alike or d.code != error.code]
    return doubts
