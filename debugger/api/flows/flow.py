"""What the API asks of the steps behind one action, whichever kind they are of."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, Protocol

from ....analyzer.findings import Input
from ....analyzer.search.records import Records, Ref
from ....analyzer.steps import Split
from ....runner.branch import Branch
from ....runner.stages.live.functions import Written

Function = Callable[..., Any]


@dataclass(frozen=True)
class Change:
    """The records' steps have only them, or all but them, and some steps have another function."""

    records: Records = field(default_factory=Records)
    keep: bool = True
    functions: Mapping[int, Function | Written] = field(default_factory=dict)
    given: Mapping[int, list[Any]] = field(default_factory=dict)  # all of some sources' records


class Flow(Protocol):
    """Records at steps that are not its own are passed over."""

    @property
    def root(self) -> int: ...

    @property
    def steps(self) -> set[int]: ...

    @property
    def sources(self) -> set[int]: ...

    def all_at(self, step: int) -> Records: ...

    def follow(self, records: Records, steps: set[int], forward: bool) -> tuple[Records, bool]:
        """What they came from or went into at those steps, and whether that is exact."""

    def values(self, records: Records) -> dict[Ref, Any]: ...

    def matching(self, records: Records, holds: Callable[[Any], bool]) -> Records: ...

    def has_lines(self, step: int) -> bool: ...

    def lines(self, records: Records) -> dict[Ref, Input]: ...

    def line(self, step: int, file: Split, number: int) -> Records:
        """What that source made of a line of the file."""

    def functions(self, step: int) -> list[Function]:
        """The user's own in a step."""

    def rerun(self, change: Change) -> Branch: ...

    def call(self, record: Records, step: int, run: Callable[..., Any]) -> Any:
        """Has `run(function, *arguments)` call the step's function on a record that enters it."""

    def notes(self) -> Iterator[str]: ...
