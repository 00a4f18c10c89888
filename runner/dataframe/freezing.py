"""Pickles the arguments of a call, with references in place of Spark's own objects."""

import io
from collections.abc import Callable, Mapping, Sequence
from contextvars import ContextVar
from dataclasses import dataclass, field, replace
from types import FunctionType, SimpleNamespace
from typing import Any

from ...analyzer.closures import Adapter, Closure, Pickler
from .classes import is_a
from .terms import Term
from .udfs import NoOpAccumulator

SESSION = -1  # in place of a term

Recall = Callable[[int], Any]
_recall: ContextVar[Recall] = ContextVar("recall")


def freeze(
    values: tuple[Any, ...], term_of: Callable[[Any], int | None]
) -> tuple[Closure, list[int]]:
    """Pickles the values, and also returns the terms among them."""
    file = io.BytesIO()
    freezer = _Freezer(file)
    freezer.term_of, freezer.used = term_of, []
    freezer.dump(values)
    return Closure(file.getvalue(), ()), freezer.used


def thaw(frozen: Closure, recall: Recall, adapt: Adapter | None = None) -> tuple[Any, ...]:
    """Unpickles the values, with what `recall` returns in place of each term."""
    numbers = frozen.numbers if isinstance(frozen, _Renumbered) else {}
    token = _recall.set(lambda term: recall(numbers.get(term, term)))
    try:
        return frozen.thaw(adapt=adapt)
    finally:
        _recall.reset(token)


@dataclass(frozen=True)
class _Renumbered(Closure):
    numbers: Mapping[int, int] = field(
        repr=False, compare=False
    )  # by those that it was frozen with


class Renumbering:
    """Makes what another run froze refer to this run's copies of its terms, without thawing it."""

    def __init__(self, numbers: Mapping[int, int]) -> None:
        self._numbers = numbers
        self._composed: dict[int, Mapping[int, int]] = {}  # one for all that shared theirs

    def __call__(self, frozen: Closure | None) -> Closure | None:
        numbers = self._numbers
        if isinstance(frozen, _Renumbered):
            if (key := id(frozen.numbers)) not in self._composed:
                self._composed[key] = {old: numbers[new] for old, new in frozen.numbers.items()}
            numbers = self._composed[key]
        return frozen and _Renumbered(frozen.pickled, frozen.expressions, numbers)


def call_on(model: Term, id: int, method: str, frames: Sequence[int], *texts: str) -> Term:
    """Returns a term for a call that the script never made, at the place of one that it did."""
    given = *(SimpleNamespace(term=each) for each in frames), *texts
    frozen, uses = freeze((given, {}), lambda e: e.term if isinstance(e, SimpleNamespace) else None)
    call = replace(model.call, method=method)
    return Term(id, "frame", "", call, None, frozen, tuple(uses), state=model.state)


def recalled(term: int) -> Any:
    return _recall.get()(term)


def member(holder: Any, name: str) -> Any:
    """Returns a frame's `na` or a session's `read`, or else the holder, if it is a placeholder."""
    return getattr(holder, name, holder)


def wrapped(udf: Any) -> Any:
    return udf._wrapped() if hasattr(udf, "_wrapped") else udf


class _Freezer(Pickler):
    term_of: Callable[[Any], int | None]
    used: list[int]

    def reducer_override(self, value: Any) -> Any:
        if (term := self.term_of(value)) is not None:
            self.used.append(term)
            return recalled, (term,)
        if isinstance(value, FunctionType) and hasattr(value, "_unwrapped"):
            return wrapped, (vars(value)["_unwrapped"],)
        if is_a(value, "SparkSession"):
            return recalled, (SESSION,)
        if is_a(value, "DataFrameReader"):
            return member, (vars(value).get("_spark") or value._client, "read")
        if is_a(value, "DataFrameNaFunctions"):
            return member, (value.df, "na")
        if is_a(value, "DataFrameStatFunctions"):
            return member, (value.df, "stat")
        if is_a(value, "Broadcast"):
            return SimpleNamespace, (), {"value": value.value}
        if is_a(value, "Accumulator"):
            return NoOpAccumulator, ()
        return super().reducer_override(value)
