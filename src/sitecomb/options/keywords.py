"""Giving a function the keywords of an options class, for type checkers and for `help`."""

import inspect
from collections.abc import Callable
from typing import Any, ParamSpec, Protocol, TypeVar, cast

P = ParamSpec("P")
R = TypeVar("R")
R_co = TypeVar("R_co", covariant=True)


class TakesUrl(Protocol[P, R_co]):
    def __call__(self, url: str, *args: P.args, **kwargs: P.kwargs) -> R_co: ...


def keywords_of(options: Callable[P, object]) -> Callable[[Callable[..., R]], TakesUrl[P, R]]:
    """Decorate a `function(url, **options)`."""

    def decorate(function: Callable[..., R]) -> TakesUrl[P, R]:
        signature = inspect.signature(function)
        parameters = [signature.parameters["url"], *inspect.signature(options).parameters.values()]
        cast("Any", function).__signature__ = signature.replace(parameters=parameters)
        return function

    return decorate
