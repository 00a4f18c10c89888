"""Calls a udf on one row at a time, to learn which rows it fails on. Executors run this too."""

import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

from ...analyzer.closures import Adapter, Closure
from ...analyzer.findings import Frame

# PySpark's evaluation types.
ROW_BY_ROW = (100, 101)
SERIES, SERIES_ITERATOR = 200, 204
MOST_IN_A_BATCH = 100  # failing rows that are told apart in one batch of a pandas udf
MESSAGE = 300  # characters


class NoOpAccumulator:
    """Stands for an accumulator, which no replay updates."""

    def add(self, term: object) -> None:
        pass

    def __iadd__(self, term: object) -> Self:
        return self


class Raised(NamedTuple):
    error: str
    frames: list[Frame]
    message: str

    @classmethod
    def of(cls, error: BaseException) -> "Raised":
        return cls(type(error).__name__, Frame.all_of(error), str(error)[:MESSAGE])

    def as_text(self, files: Sequence[str]) -> str:
        """Formats the error and its frames in those files, and after a tab the message."""
        frames = [list(vars(each).values()) for each in self.frames if each.file in files]
        return f"{json.dumps([self.error, frames])}\t{json.dumps(self.message)}"

    @classmethod
    def from_text(cls, text: str) -> "Raised":
        (error, frames), message = map(json.loads, text.split("\t"))
        return cls(error, [Frame(*each) for each in frames], message)


@dataclass(frozen=True)
class Udf:
    arguments: Closure  # of the call that made it, of which the function is the first
    kind: int

    @property
    def is_scalar(self) -> bool:
        """Whether it gives a value for each row, and so can be called on rows of our choosing."""
        return self.kind in (*ROW_BY_ROW, SERIES, SERIES_ITERATOR)

    def function(self, adapt: Adapter | None = None) -> Any:
        return self.arguments.thaw(adapt=adapt)[0][0]

    def results(self, columns: Sequence[Any], adapt: Adapter | None = None) -> list[Any]:
        """Returns a value or a `Raised` for each row. Columns are Series for a pandas udf."""
        return _results(self.function(adapt), self.kind, columns)

    def trap(self, files: Sequence[str]) -> Callable[..., Any]:
        """Returns a function of the same arguments that says how the udf fails on each row."""
        thawed: list[Any] = []

        def verdicts(*columns: Any) -> list[str | None]:
            thawed[:] = thawed or [self.function()]
            results = _results(thawed[0], self.kind, columns)
            return [each.as_text(files) if isinstance(each, Raised) else None for each in results]

        def of_row(*values: Any) -> str | None:
            return verdicts(*([value] for value in values or [NO_ARGUMENT]))[0]

        def of_batch(*columns: Any) -> Any:
            import pandas

            return pandas.Series(verdicts(*columns), dtype=object)

        return of_row if self.kind in ROW_BY_ROW else of_batch


NO_ARGUMENT = Ellipsis  # fills the one column of a udf that takes none


def _results(function: Callable[..., Any], kind: int, columns: Sequence[Any]) -> list[Any]:
    if kind in ROW_BY_ROW:
        rows = zip(*columns, strict=True)
        return [_attempt(function, *(() if row[0] is NO_ARGUMENT else row)) for row in rows]

    def on_batch(*batch: Any) -> list[Any]:
        if kind == SERIES:
            made = [function(*batch)]
        else:
            made = list(function(iter([batch if len(batch) > 1 else batch[0]])))
        return [value for each in made for value in _values(each)]

    results: list[Any] = [None] * len(columns[0])
    failed = 0
    for start, stop, outcome in _halving(on_batch, columns, 0, len(results)):
        if isinstance(outcome, Raised):
            results[start], failed = outcome, failed + 1
        else:
            results[start:stop] = (outcome + results[start:stop])[: stop - start]
        if failed == MOST_IN_A_BATCH:
            break
    return results


def _halving(
    function: Callable[..., list[Any]], columns: Sequence[Any], start: int, stop: int
) -> Iterator[tuple[int, int, Any]]:
    outcome = _attempt(function, *(each[start:stop].reset_index(drop=True) for each in columns))
    if isinstance(outcome, Raised) and stop - start > 1:
        middle = (start + stop) // 2
        yield from _halving(function, columns, start, middle)
        yield from _halving(function, columns, middle, stop)
    elif stop > start:
        yield start, stop, outcome


def _values(made: Any) -> list[Any]:
    return list(made.itertuples(index=False)) if hasattr(made, "itertuples") else list(made)


def _attempt(function: Callable[..., Any], *arguments: Any) -> Any:
    try:
        return function(*arguments)
    except (Exception, SystemExit) as error:
        return Raised.of(error)
