"""The primitive operators. The whole RDD API is written in terms of these.

An operator is plain settings; the user's functions travel beside it, in the step's closure.
A record is known by its step, its partition and its position there.
"""

from dataclasses import dataclass
from typing import Literal

from .closures import Closure

Node = tuple[int, int]  # a step's id and one of its partitions


@dataclass(frozen=True)
class Call:
    """The user's call that a step belongs to. One call, such as `join`, can make several steps."""

    id: int
    method: str
    file: str
    line: int
    column: int = 0


@dataclass(frozen=True)
class Split:
    """The lines of a file that begin in `start < offset <= end`, or at offset 0 if `start` is."""

    url: str
    name: str  # the path as the user would write it
    start: int
    end: int
    size: int
    modified: float
    version: str = ""  # a file's inode and ctime, or an object's ETag; "" if it is not known


@dataclass(frozen=True)
class Text:
    """Lines of files, a split to a partition."""

    splits: tuple[Split, ...]
    unicode: bool = True


@dataclass(frozen=True)
class Given:
    """Records that the driver or the engine hands over, as `parallelize` does."""

    name: str


@dataclass(frozen=True)
class Each:
    """Evaluates `template` on every record `x`, where `f` is the closure's function.

    `map` yields the result, `flat` its items, and `filter` the record if the result is true.
    `pair` unpacks the result into a key and a value, and goes before every keyed operator.
    `each` shapes every item `y` of a `flat` result, as `(x[0], y)` does for `flatMapValues`.
    """

    kind: Literal["map", "filter", "flat", "pair"]
    template: str = "f(x)"
    each: str = "y"


@dataclass(frozen=True)
class Opaque:
    """Calls the closure's `f(partition, iterator)`, whose results may owe to any of its inputs.

    That is coarse lineage, unless `total` says that they do owe to all of them, as a sum does.
    """

    total: bool = False


@dataclass(frozen=True)
class Number:
    """Yields `(x, starts[partition] + position * stride)`. A replay keeps the run's numbers."""

    starts: tuple[int, ...]
    stride: int = 1


@dataclass(frozen=True)
class Sample:
    """Yields `f(partition)(x)` copies of each record. A replay keeps the run's decisions."""


@dataclass(frozen=True)
class Concat:
    """Makes each partition of others, given as (index among the parents, partition)."""

    pieces: tuple[tuple[tuple[int, int], ...], ...]


@dataclass(frozen=True)
class Combine:
    """Folds the pairs of one partition by key, in order of first appearance.

    The closure holds `create` (None: the first value itself) and `merge`.
    """


@dataclass(frozen=True)
class Group:
    """Yields `(key, (values, ...))`, a list for each parent, in order of first appearance.

    The parents are pairs, partitioned alike.
    """


@dataclass(frozen=True)
class Join:
    """Yields `(key, (left, right))` in the order of `Group`, with None for an absent side.

    `anti` keeps the left pairs whose key the right lacks.
    """

    how: Literal["inner", "left", "right", "full", "anti"]


@dataclass(frozen=True)
class Sort:
    """Sorts a partition stably, by the closure's function if any, and keeps `limit` records."""

    reverse: bool = False
    limit: int | None = None


@dataclass(frozen=True)
class Route:
    """Ends a stage by sending each pair to bucket `f(key) % buckets`.

    Without a closure, `f` is Spark's portable hash. `grouped` promises that the pairs will be
    grouped by key, so that equal keys may travel as one.
    """

    buckets: int
    grouped: bool = False


@dataclass(frozen=True)
class Fetch:
    """Starts a stage with the pairs that its parent, a `Route`, sent to one bucket."""


@dataclass(frozen=True)
class Stored:
    """Starts a stage with its parent's records, which are computed once and kept, as by `cache`."""


@dataclass(frozen=True)
class Relation:
    """A DataFrame. Spark computes it, so no task of ours does, and it has no lineage files."""


Operator = (
    Text
    | Given
    | Each
    | Opaque
    | Number
    | Sample
    | Concat
    | Combine
    | Group
    | Join
    | Sort
    | Route
    | Fetch
    | Stored
    | Relation
)


@dataclass(frozen=True)
class Step:
    id: int  # greater than those of its parents
    operator: Operator
    parents: tuple[int, ...]
    partitions: int
    call: Call
    closure: Closure | None = None
