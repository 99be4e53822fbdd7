"""Giving a function the keywords of an options class, for type checkers and for `help`."""

import inspect
from collections.abc import Callable
from typing import Any, Concatenate, ParamSpec, Protocol, TypeVar, cast

P = ParamSpec("P")
R = TypeVar("R")
U = TypeVar("U")
U_contra = TypeVar("U_contra", contravariant=True)
R_co = TypeVar("R_co", covariant=True)


class TakesUrl(Protocol[U_contra, P, R_co]):
    def __call__(self, url: U_contra, *args: P.args, **kwargs: P.kwargs) -> R_co: ...


def keywords_of(
    options: Callable[P, object],
) -> Callable[[Callable[Concatenate[U, ...], R]], TakesUrl[U, P, R]]:
    """Decorate a `function(url, **options)`."""

    def decorate(function: Callable[Concatenate[U, ...], R]) -> TakesUrl[U, P, R]:
        signature = inspect.signature(function)
        parameters = [signature.parameters["url"], *inspect.signature(options).parameters.values()]
        cast("Any", function).__signature__ = signature.replace(parameters=parameters)
        return cast("TakesUrl[U, P, R]", function)

    return decorate
