"""The primitive operators at work: batches in, batches out, and lineage noted on the way."""

from collections.abc import Callable, Iterable, Iterator, Sequence

from ....analyzer.steps import Combine, Concat, Group, Join, Number, Opaque, Sample, Sort, Step
from ..batches import Batch
from ..scope import TaskScope
from .combine import combine
from .grouping import group, join
from .opaque import opaque
from .placed import concat, number, sample
from .sorting import sort

Work = Callable[[TaskScope, Step, int, Sequence[Iterable[Batch]]], Iterator[Batch]]

# Those that read only their parents' batches. A task and a replay wire the others up themselves.
OPERATORS: dict[type, Work] = {
    Combine: combine,
    Concat: concat,
    Group: group,
    Join: join,
    Number: number,
    Opaque: opaque,
    Sample: sample,
    Sort: sort,
}
