"""What it means for a trial to fail in the same way as the run."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass, replace
from typing import Any, Protocol

from ...analyzer.errors import Refusal
from ...analyzer.findings import Frame
from ...analyzer.oracles.checks import Check
from ...analyzer.oracles.verdicts import Output, key_of
from ...analyzer.search.records import Ref
from ...runner.stages.stage import TaskCrash
from ...runner.store.record import RunRecord
from ..dataflow.protocol import Trial

Cause = tuple[object, ...]
Orphans = frozenset[Hashable] | None


def own_crashes(record: RunRecord, crashes: Iterable[TaskCrash] | None = None) -> list[TaskCrash]:
    """The run's crashes, or those given, with only the frames of the user's own code."""
    return [
        replace(crash, frames=[frame for frame in crash.frames if frame.file in record.sources])
        for crash in (record.crashes if crashes is None else crashes)
    ]


def cause_of(crash: TaskCrash) -> Cause:
    """An exception type at an operation, or at a step if no function of the user's raised it."""
    frame: Frame | None = crash.frames[-1] if crash.frames else None
    if frame is None:
        return crash.error, crash.step
    return crash.error, frame.file, frame.line, frame.column, frame.end_line, frame.end_column


class Failure(Protocol):
    @property
    def general(self) -> bool:
        """Whether a trial on part of the input can show it. If not, nothing can be minimised."""

    def shown_by(self, trial: Trial) -> bool: ...

    def absent_from(self, trial: Trial) -> bool:
        """Whether the trial got as far and was right. An empty or crashed one is neither."""

    def as_in(self, trial: Trial) -> "Failure":
        """The same failure, but not where it comes of leaving out a partner that this trial had."""


def _no_new(orphans: Orphans, trial: Trial) -> bool:
    return orphans is None or trial.orphans() <= orphans


@dataclass(frozen=True)
class WrongOutput:
    check: Check
    output: Output
    known: frozenset[Cause] = frozenset()  # the crashes of the run itself
    orphans: Orphans = None

    @property
    def general(self) -> bool:
        return self.check.general

    def heirs(self, trial: Trial) -> dict[Ref, Any]:
        """The trial's outputs that stand for the failing one.

        Traced lines may also feed other keys, whose failures are not this one. Where a key is
        computed from an aggregate, it changes with the input, and any output may be the one.
        """
        outputs = trial.outputs
        return {r: v for r, v in outputs.items() if key_of(v) == self.output.key} or outputs

    def shown_by(self, trial: Trial) -> bool:
        fails = self._ran(trial) and True in map(self.fails, self.heirs(trial).values())
        return fails and _no_new(self.orphans, trial)

    def absent_from(self, trial: Trial) -> bool:
        return self._ran(trial) and set(map(self.fails, self.heirs(trial).values())) == {False}

    def as_in(self, trial: Trial) -> "WrongOutput":
        return replace(self, orphans=trial.orphans())

    def _ran(self, trial: Trial) -> bool:
        return all(cause_of(crash) in self.known for crash in trial.crashes)

    def fails(self, record: Any) -> bool | None:
        try:
            return self.check.fails(record)
        except Refusal:  # an output of a kind that the whole input never gave
            return None


@dataclass(frozen=True)
class Crashing:
    cause: Cause
    general: bool = True
    orphans: Orphans = None

    def shown_by(self, trial: Trial) -> bool:
        return self.cause in map(cause_of, trial.crashes) and _no_new(self.orphans, trial)

    def absent_from(self, trial: Trial) -> bool:
        return not trial.crashes

    def as_in(self, trial: Trial) -> "Crashing":
        return replace(self, orphans=trial.orphans())
