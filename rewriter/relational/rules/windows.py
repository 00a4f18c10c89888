"""A window with another frame, or with one more key in its partition."""

import math
from collections.abc import Iterator
from dataclasses import replace

from ....analyzer.logical.expressions import Over, Reference, WindowFrame
from ....analyzer.logical.functions import is_aggregate
from ..mutations import Mutation, Target

KEYS = 3  # that are tried
_WHOLE = WindowFrame("rows", -math.inf, math.inf)
_RUNNING = WindowFrame("rows", -math.inf, 0)


def other_frame(target: Target) -> Iterator[Mutation]:
    """With an order and no frame, a window ends at the last row that ties with the current one."""
    over = target.part
    if isinstance(over, Over) and over.order and not over.frame and is_aggregate(over.operands[0]):
        yield Mutation("frame", 1.4, over, replace(over, frame=_WHOLE))
        yield Mutation("ties", 1.8, over, replace(over, frame=_RUNNING))


def other_partition(target: Target) -> Iterator[Mutation]:
    over, _, clues, _ = target
    if not isinstance(over, Over):
        return
    read = {each.name for each in over.walk() if isinstance(each, Reference)}
    # A key has few values, each in many rows.
    counts = {
        name: len(set(map(repr, clues.values(name))))
        for name, kind in clues.types.items()
        if name not in read
        and not clues.is_amount(name)
        and kind.name not in ("struct", "array", "map")
    }
    keys = sorted((name for name in counts if counts[name] != 1), key=counts.__getitem__)
    function, *rest = over.operands
    for rank, name in enumerate(keys[:KEYS]):
        new = replace(over, keys=over.keys + 1, operands=(function, Reference(name), *rest))
        yield Mutation("partition", 2 + 0.8 * bool(over.keys) + 0.1 * rank, over, new)
