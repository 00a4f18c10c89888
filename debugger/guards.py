"""Conditions on records, given as text or as functions."""

import functools
import pickle
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from ..analyzer.closures import dumps
from ..analyzer.errors import Refusal
from ..analyzer.oracles.checks import Predicate

Guard = str | Callable[[Any], Any]


@dataclass(frozen=True)
class _Called(Predicate):
    function: Any = None

    def __reduce__(self) -> tuple[Any, ...]:
        return _loaded, (self.option, self.text, dumps(self.function))  # even for plain pickle

    @property
    def of_pairs(self) -> None:
        return None

    @functools.cached_property
    def _function(self) -> Any:
        return self.function


def _loaded(option: str, text: str, function: bytes) -> _Called:
    return _Called(option, text, None, pickle.loads(function))


def predicate(option: str, guard: Guard, words: str = "") -> Predicate:
    """Makes a predicate of a function, or of an expression as `--test` takes it."""
    if isinstance(guard, str):
        return Predicate.parse(option, guard)
    if not callable(guard):
        raise Refusal(f"{option} takes a function, or an expression as text, not {guard!r}.")
    return _Called(option, words or getattr(guard, "__name__", "a function"), None, guard)
