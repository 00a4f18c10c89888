"""Reads the frames of a Window node, and has Spark say where each row stands in them."""

from collections.abc import Sequence
from typing import NamedTuple

from ..window_frames import Frame
from .session import Catalyst
from .trees import Java, items

_WHOLE = Frame("peers")
_OF_THE_SIZE = ("NTile", "PercentRank", "CumeDist")  # these count the whole partition


class Windowing(NamedTuple):
    """What `Frames` needs to know of the rows that enter a window."""

    frames: list[Frame]
    places: list[Java]  # the first is a digest of the partition


def placed(
    catalyst: Catalyst, window: Java, rows: Java, keys: Sequence[Java]
) -> tuple[Java, Windowing] | None:
    """Returns the rows with their places, or None if a function reads the whole partition."""
    calls = [
        call
        for each in items(window.windowExpressions())
        for call in catalyst.within(each, "WINDOW_EXPRESSION", "WindowExpression")
    ]
    frames, order = list(map(_frame, calls)), window.orderSpec()
    if _WHOLE in frames or order.isEmpty():
        return None
    ranking = catalyst.make("Rank", catalyst.seq(each.child() for each in items(order)))
    rows, rank = ranked(catalyst, ranking, keys, order, rows)
    ends = [
        catalyst.named(catalyst.make("WindowExpression", end, call.windowSpec()))
        for call, frame in zip(calls, frames, strict=True)
        if frame.unit == "range"
        for name in ("Min", "Max")
        for end in [catalyst.make(f"aggregate.{name}", rank).toAggregateExpression()]
    ]
    if ends:
        rows = catalyst.window(ends, keys, order, rows)
    places = [catalyst.digest(keys), rank, *(each.toAttribute() for each in ends)]
    return rows, Windowing(frames, places)


def ranked(
    catalyst: Catalyst, function: Java, keys: Sequence[Java], order: Java, rows: Java
) -> tuple[Java, Java]:
    """Returns the rows with one more column, of that ranking function, and the column."""
    spec = catalyst.make("WindowSpecDefinition", catalyst.seq(keys), order, function.frame())
    rank = catalyst.named(catalyst.make("WindowExpression", function, spec))
    return catalyst.window([rank], keys, order, rows), rank.toAttribute()


def _frame(call: Java) -> Frame:
    function, frame = call.windowFunction(), call.windowSpec().frameSpecification()
    name, bounds = function.nodeName(), (frame.lower(), frame.upper())
    words = [each.sql() for each in bounds]
    is_open = [each.startswith("UNBOUNDED") for each in words]
    if name in _OF_THE_SIZE or all(is_open):
        return _WHOLE
    if name in ("Rank", "DenseRank"):
        return Frame("peers", None, -1)
    is_special = [each == "CURRENT ROW" or open for each, open in zip(words, is_open, strict=True)]
    if frame.frameType().sql() == "RANGE":
        lower, upper = (None if each else 0 for each in is_open)
        return Frame("peers", lower, upper) if all(is_special) else Frame("range")
    lower, upper = (
        None if open else 0 if special else int(bound.eval(None))
        for bound, open, special in zip(bounds, is_open, is_special, strict=True)
    )
    if name in ("Lag", "Lead") and function.ignoreNulls() and lower:  # it may go any distance
        return Frame("rows", None, 0) if lower < 0 else Frame("rows", 0, None)
    return Frame("rows", lower, upper)
