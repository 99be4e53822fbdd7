"""How an option is declared and checked."""

import dataclasses
import difflib
import inspect
import math
import os
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, Concatenate, ParamSpec, Protocol, Self, TypeVar, cast

from sitecomb.core.errors import OptionsError
from sitecomb.core.messages import Message

T = TypeVar("T")

Reader = Callable[[Any], object]
"""Validates and normalises a value from Python, a flag or a config file. The text of its
ValueError is shown after the option's name, as in "must be text"."""


@dataclass(frozen=True)
class OptionSpec:
    """What the front ends need to know about an option."""

    help: str
    read: Reader
    metavar: str | None
    flag: str | None
    from_env: bool


class InvalidOption(OptionsError):
    """A bad value. The option's name is kept as data, so that the CLI can show it as a flag."""

    def __init__(self, name: str, detail: str) -> None:
        super().__init__(name, detail)
        self.name = name
        self.detail = detail

    def __str__(self) -> str:
        return f"{self.name} {self.detail}"


def option(
    default: T,
    read: Reader,
    description: str,
    *,
    metavar: str | None = None,
    flag: str | None = None,
    secret: bool = False,
    from_env: bool | None = None,
) -> T:
    """Declare an option. One whose default is a tuple can be repeated on the command line."""
    # Every user of the machine can see a command line, so a secret can come from the environment.
    spec = OptionSpec(description, read, metavar, flag, secret if from_env is None else from_env)
    return dataclasses.field(default=default, repr=not secret, metadata={"spec": spec})


def spec_of(field: dataclasses.Field[Any]) -> OptionSpec:
    return cast("OptionSpec", field.metadata["spec"])


@dataclass(frozen=True, kw_only=True)
class Options:
    """A group of options, which are validated and normalised when it is built."""

    heading: ClassVar[str]
    """The section of `--help` that lists the options that this class declares."""

    def __post_init__(self) -> None:
        for field in dataclasses.fields(self):
            value = getattr(self, field.name)
            try:
                value = field.default if value is None else spec_of(field).read(value)
            except ValueError as error:
                detail = next((a for a in error.args if isinstance(a, Message)), str(error))
                raise InvalidOption(field.name, detail) from None
            object.__setattr__(self, field.name, value)

    @classmethod
    def from_mapping(cls, given: Mapping[str, Any]) -> Self:
        """Build the group from keyword arguments, with a suggestion for a mistyped name."""
        known = [field.name for field in dataclasses.fields(cls)]
        for name in given:
            if name not in known:
                close = difflib.get_close_matches(name, known, n=1)
                hint = f"; did you mean {close[0]}?" if close else ""
                raise OptionsError(f"there is no option {name!r}{hint}")
        return cls(**given)


def switch(value: object) -> bool:
    if not isinstance(value, bool):
        raise ValueError(f"must be true or false, not {value!r}")
    return value


def text(value: object) -> str:
    if not isinstance(value, str) or not value.strip():
        raise ValueError(f"must be text, not {value!r}")
    return value


def path(value: object) -> str:
    return text(os.fspath(value) if isinstance(value, os.PathLike) else value)


def one_of(*choices: str) -> Reader:
    def read(value: object) -> object:
        if value not in choices:
            raise ValueError(f"must be one of {', '.join(choices)}, not {value!r}")
        return value

    return read


def whole_number(minimum: int) -> Reader:
    def read(value: object) -> int:
        digits = str(value).strip()
        if not digits.isdecimal() or not minimum <= int(digits) < 2**62:
            raise ValueError(f"must be a whole number, {minimum} or more, not {value!r}")
        return int(digits)

    return read


def seconds(minimum: float) -> Reader:
    def read(value: object) -> float:
        try:
            number = float(str(value))
        except ValueError:
            number = math.nan
        if not minimum <= number < math.inf:
            raise ValueError(f"must be a number of seconds, {minimum:g} or more, not {value!r}")
        return number

    return read


def several(read_one: Reader) -> Reader:
    """Accept one value or many, and give a tuple."""

    def read(value: object) -> tuple[object, ...]:
        many = isinstance(value, Iterable) and not isinstance(value, str)
        return tuple(map(read_one, cast("Iterable[object]", value) if many else [value]))

    return read


P = ParamSpec("P")
R = TypeVar("R")
U = TypeVar("U")
U_contra = TypeVar("U_contra", contravariant=True)
R_co = TypeVar("R_co", covariant=True)


class TakesUrl(Protocol[U_contra, P, R_co]):
    """The type of a function that `keywords_of` has decorated."""

    def __call__(self, url: U_contra = ..., *args: P.args, **kwargs: P.kwargs) -> R_co: ...


def keywords_of(
    options: Callable[P, object],
) -> Callable[[Callable[Concatenate[U, ...], R]], TakesUrl[U, P, R]]:
    """Give a `function(url, **options)` the keywords of `options`, for `help` and type checkers."""

    def decorate(function: Callable[Concatenate[U, ...], R]) -> TakesUrl[U, P, R]:
        signature = inspect.signature(function)
        parameters = [signature.parameters["url"], *inspect.signature(options).parameters.values()]
        cast("Any", function).__signature__ = signature.replace(parameters=parameters)
        return cast("TakesUrl[U, P, R]", function)

    return decorate
