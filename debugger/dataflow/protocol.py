"""All that a diagnosis asks of a job. An RDD run and a DataFrame run each provide it.

Records are named by `Ref`: a step, a partition and a position. Inputs have the same names in the
run and in every trial. Any other record of a trial is named within that trial alone.
"""

from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any, Protocol, TypeVar

from ...analyzer.closures import Adapter
from ...analyzer.findings import Input, StepValue
from ...analyzer.search.records import Records, Ref
from ...analyzer.steps import Node
from ...runner.stages.stage import TaskCrash

Result = TypeVar("Result")


class Variant(Protocol):
    """The user's code, probed or edited."""

    @property
    def adapt(self) -> Adapter: ...


@dataclass(frozen=True)
class Lineage:
    """Where some records of the run came from."""

    inputs: Records
    exact: bool = True
    way: Any = None  # the records at the steps between, in the dataflow's own form


class Trial(Protocol):
    """What the job made of some of its input."""

    @property
    def outputs(self) -> dict[Ref, Any]: ...

    @property
    def crashes(self) -> list[TaskCrash]: ...

    def contributions(self) -> list[dict[Ref, Any]]:
        """For each step that merges records, the values that went into it."""

    def duplicates(self) -> tuple[Records, Records]:
        """Records that share a key where a join's keys are mostly unique, and one they multiply."""

    def orphans(self) -> frozenset[Hashable]:
        """Names for the keys that lacked a side in an outer join or a cogroup."""

    def origins(self, records: Records) -> Records:
        """The records that the trial began with, and that these of its own descend from."""

    def path(self, source: Ref) -> list[StepValue]:
        """What each call made of that input."""


class Dataflow(Protocol):
    @property
    def controls(self) -> int:
        """How many trials of other records it can afford, to compare a failing one with."""

    def scan(self, function: Callable[[Iterator[Any]], Result]) -> dict[Node, Result]:
        """Calls the function on the outputs of each partition, where they are."""

    def inputs(self) -> Records:
        """All of them."""

    def trace(self, records: Records) -> Lineage: ...

    def affected(self, inputs: Records) -> Records:
        """The outputs that descend from those inputs."""

    def parts(self, records: Records, lineage: Lineage) -> Records:
        """The records that were last merged to make these, or else their inputs."""

    def stored(self, records: Records) -> bool:
        """Whether the run kept these intermediate records, so that a trial can begin with them."""

    def neighbours(self, records: Records) -> Records:
        """The records that went through the same step before these, in the same partitions."""

    def trial(
        self, records: Records, variant: Variant | None = None, hold: Lineage | None = None
    ) -> Trial:
        """Runs the job on some inputs, or the rest of it on some stored records.

        With `hold`, only what descends from that lineage's records passes a shuffle.
        """

    def foresee(self, sets: Iterable[Records], hold: Lineage | None = None) -> None:
        """A hint that trials of these may follow, for a dataflow that can run them together."""

    def describe(self, inputs: Records) -> dict[Ref, Input]: ...
