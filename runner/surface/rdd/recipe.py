"""How to make an RDD's steps, which freezes its functions at the moment that PySpark would.

PySpark pickles an RDD's functions when it first needs the RDD's JVM object. An RDD derived from
an uncached one pickles that one's functions afresh, with its own. Late binding follows from both.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

from ....analyzer.steps import Call, Combine, Concat, Each, Fetch, Operator, Route, Step, Stored
from ...stages.hashing import portable_hash
from ..evidence import Bindings, bindings, note_rebindings

if TYPE_CHECKING:
    from ..job import ServedJob

Function = Callable[..., Any] | None
Keeps = bool | Literal["promised"]  # whether keys stay in place; the last is the user's word


@dataclass(frozen=True)
class Partitioner:
    numPartitions: int
    partitionFunc: Callable[[Any], int] = portable_hash

    def __call__(self, key: Any) -> int:
        return self.partitionFunc(key) % self.numPartitions


@dataclass(frozen=True)
class Placement:
    """How an RDD's keys are partitioned."""

    partitioner: Partitioner
    proven: bool = True  # it does not rest on a `preservesPartitioning=True`
    visible: bool = True  # after `sc.union` the JVM knows of it, and Python does not


class Recipe:
    def __init__(
        self,
        job: "ServedJob",
        source: Callable[[], Step] | None,
        placement: Placement | None = None,
    ) -> None:
        self.job = job
        self.placement = placement
        self.pipes = False  # whether recipes derived from now on repeat this one's steps
        self._source = source  # files are listed when first needed
        self._base = self  # the nearest recipe that this one does not repeat
        self._links: _Link | None = None
        self._frozen: Step | None = None
        self._stored: Step | None = None

    @classmethod
    def of(cls, job: "ServedJob", step: Step, placement: Placement | None = None) -> "Recipe":
        return cls(job, lambda: step, placement)

    @property
    def partitions(self) -> int:
        return self._base._unstored().partitions

    @property
    def partitioner(self) -> Partitioner | None:
        return self.placement.partitioner if self.placement and self.placement.visible else None

    @property
    def is_stored(self) -> bool:
        return self._stored is not None

    def then(self, operator: Operator, *functions: Function, keeps: Keeps = False) -> "Recipe":
        placement = self.placement if keeps else None
        if placement and keeps == "promised":
            placement = Placement(placement.partitioner, False, placement.visible)
        derived = Recipe(self.job, None, placement)
        derived.pipes = True
        derived._base = self._base if self.pipes else self
        earlier = self._links if self.pipes else None
        derived._links = _Link(earlier, operator, functions, self.job.call, bindings(functions))
        return derived

    def pairs(self, template: str = "x") -> "Recipe":
        """Returns the records unpacked into keys and values, as keyed operators need them."""
        last = self._links.operator if self._links else self._unstored().operator
        unpacked = isinstance(last, Each) and last.kind == "pair"
        if (unpacked or isinstance(last, Combine | Fetch)) and not self.is_stored:
            return self
        return self.then(Each("pair", template), keeps=True)

    def shuffled(self, partitioner: Partitioner, grouped: bool = False) -> "Recipe":
        job, function = self.job, partitioner.partitionFunc
        if partitioner.numPartitions < min(1, self.partitions):
            raise ValueError("Number of partitions must be positive.")
        functions = () if function is portable_hash else (function,)
        pairs = self.pairs().afresh()
        route = job.add(Route(partitioner.numPartitions, grouped), [pairs], functions)
        return Recipe.of(job, job.add(Fetch(), [route]), Placement(partitioner))

    def step(self) -> Step:
        """Returns the step with this RDD's records.

        The first call freezes its functions for good.
        """
        return self._stored or self._unstored()

    def afresh(self) -> Step:
        """Returns the step as a derived RDD would see it: with the values that are captured now."""
        return self._build() if self.pipes else self.step()

    def store(self) -> None:
        if not self._stored:
            self._stored = self.job.add(Stored(), [self._unstored()])

    def forget(self) -> None:
        if self._stored:
            self.job.driver.forget(self._stored)
        self._stored = None

    def allow_piping(self, allowed: bool) -> None:
        self.pipes = allowed and self._links is not None

    def _unstored(self) -> Step:
        if not self._frozen:
            self._frozen = self._source() if self._source else self._build()
        return self._frozen

    def _build(self) -> Step:
        links, link = [], self._links
        while link:
            links.append(link)
            link = link.earlier
        step = self._base.step()
        for link in reversed(links):
            step = self.job.add(link.operator, [step], link.functions, link.call)
            note_rebindings(self.job.driver.record, step.id, link.bindings)
        return step


@dataclass(eq=False)
class _Link:
    earlier: "_Link | None"
    operator: Operator
    functions: tuple[Function, ...]
    call: Call
    bindings: Bindings


def union_placement(recipes: Sequence[Recipe]) -> Placement | None:
    """Returns the union's placement. Spark keeps it if the RDDs are partitioned alike."""
    placements = [recipe.placement for recipe in recipes if recipe.partitions]
    known = [placement for placement in placements if placement]
    if not known or len(known) < len(placements):
        return None
    if any(placement.partitioner != known[0].partitioner for placement in known):
        return None
    visible = all(recipe.partitioner for recipe in recipes)
    return Placement(known[0].partitioner, all(each.proven for each in known), visible)


def unite(steps: Sequence[Step], placement: Placement | None, job: "ServedJob") -> Recipe:
    pieces: list[tuple[tuple[int, int], ...]]
    sides = [(side, step.partitions) for side, step in enumerate(steps) if step.partitions]
    if placement:
        pieces = [tuple((side, part) for side, _ in sides) for part in range(sides[0][1])]
    else:
        pieces = [((side, part),) for side, count in sides for part in range(count)]
    return Recipe.of(job, job.add(Concat(tuple(pieces)), steps), placement)
