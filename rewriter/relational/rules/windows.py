"""A window with another frame, or with one more key in its partition or its order."""

import math
from collections.abc import Iterator
from dataclasses import replace

from ....analyzer.logical.expressions import Over, Reference, WindowFrame
from ....analyzer.logical.functions import is_aggregate
from ..clues import Clues
from ..mutations import Mutation, Target

KEYS = 3  # that are tried
_WHOLE = WindowFrame("rows", -math.inf, math.inf)
_RUNNING = WindowFrame("rows", -math.inf, 0)


def other_frame(target: Target) -> Iterator[Mutation]:
    """With an order and no frame, a window ends at the last row that ties with the current one."""
    if isinstance(over := target.part, Over) and _is_running(over):
        yield Mutation("frame", 1.4, over, replace(over, frame=_WHOLE))
        yield Mutation("ties", 1.8, over, replace(over, frame=_RUNNING))


def tie_break(target: Target) -> Iterator[Mutation]:
    """A unique last key makes a running total go row by row, and the same way in every run."""
    over, _, clues, _ = target
    if isinstance(over, Over) and _is_running(over):
        values = {name: clues.values(name) for name in _unread_keys(over, clues)}
        unique = [name for name, own in values.items() if 1 < len(own) == len(set(map(repr, own)))]
        for rank, name in enumerate(unique[:KEYS]):
            new = replace(over, operands=(*over.operands, Reference(name)))
            yield Mutation("tie-break", 1.7 + 0.1 * rank, over, new)


def other_partition(target: Target) -> Iterator[Mutation]:
    over, _, clues, _ = target
    if not isinstance(over, Over):
        return
    # A key has few values, each in many rows.
    counts = {name: len(set(map(repr, clues.values(name)))) for name in _unread_keys(over, clues)}
    keys = sorted((name for name in counts if counts[name] != 1), key=counts.__getitem__)
    function, *rest = over.operands
    for rank, name in enumerate(keys[:KEYS]):
        new = replace(over, keys=over.keys + 1, operands=(function, Reference(name), *rest))
        yield Mutation("partition", 2 + 0.8 * bool(over.keys) + 0.1 * rank, over, new)


def _is_running(over: Over) -> bool:
    return bool(over.order) and not over.frame and is_aggregate(over.operands[0])


def _unread_keys(over: Over, clues: Clues) -> list[str]:
    """Returns the columns that could be keys, and that the window does not read."""
    read = {each.name for each in over.walk() if isinstance(each, Reference)}
    return [
        name
        for name, kind in clues.types.items()
        if name not in read
        and not clues.is_amount(name)
        and kind.name not in ("struct", "array", "map")
    ]
