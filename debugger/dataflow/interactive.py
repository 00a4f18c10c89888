"""What the Python API and the live page ask of a dataflow: to stand at any step of it."""

from collections.abc import Callable, Mapping, Set
from dataclasses import dataclass, field
from typing import Any, Protocol

from ...analyzer.search.records import Records, Ref
from ...analyzer.steps import Split
from ...runner.branch import Branch
from ...runner.stages.live.functions import Written
from ...runner.store.record import ActionRecord
from .protocol import Dataflow

Function = Callable[..., Any]


@dataclass(frozen=True)
class Intervention:
    """A change to a job, for `Interactive.rerun`."""

    records: Records = field(default_factory=Records)
    keep: bool = True  # their steps have only those records; if false, all but those
    functions: Mapping[int, Function | Written] = field(default_factory=dict)  # by step
    given: Mapping[int, list[Any]] = field(default_factory=dict)  # all of some sources' records


class Interactive(Dataflow, Protocol):
    @property
    def steps(self) -> Set[int]: ...

    @property
    def caveats(self) -> list[str]:
        """What a reader of its traces should know."""
        return []

    def covers(self, action: ActionRecord, step: int) -> bool:
        """Returns whether the dataflow's action left all of the step's records traceable."""
        return action.finished

    def records(self, step: int) -> Records: ...

    def values(self, records: Records) -> dict[Ref, Any]:
        """Takes records of any step."""

    def where(self, records: Records, holds: Callable[[Any], bool]) -> Records: ...

    def line(self, step: int, file: Split, number: int) -> Records:
        """Returns what a source step made of a line of the file."""

    def follow(self, records: Records, steps: Set[int], forward: bool) -> tuple[Records, bool]:
        """Returns what they came from or went into at those steps, and whether that is exact."""

    def functions(self, step: int) -> list[Function]:
        """Returns the user's functions in a step."""

    def call(self, record: Records, step: int, run: Callable[..., Any]) -> Any:
        """Has `run(function, *arguments)` call the step's function on a record that enters it."""

    def rerun(self, change: Intervention) -> Branch:
        """Runs the job on its whole input, on the engine."""
