"""What it means for a trial to fail in the same way as the run."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from typing import Any, Protocol

from ...analyzer.errors import Refusal
from ...analyzer.oracles.checks import Check
from ...analyzer.oracles.verdicts import Output, key_of
from ...analyzer.search.records import Ref
from ..dataflow import joins
from ..dataflow.protocol import Trial
from ..dataflow.recorded import CrashCause, cause_of

Orphans = frozenset[Hashable] | None


class Failure(Protocol):
    @property
    def general(self) -> bool:
        """Whether a trial on part of the input can show it. If not, nothing can be minimised."""

    @property
    def orphans(self) -> Orphans:
        """The only unmatched keys that a failing trial may have, once those are known."""

    def shown_by(self, trial: Trial) -> bool: ...

    def absent_from(self, trial: Trial) -> bool:
        """Returns whether the trial passed. An empty or crashed one neither passes nor fails."""

    def as_in(self, trial: Trial) -> "Failure":
        """Returns this failure, restricted to trials with no unmatched keys but this trial's."""


def _no_new(orphans: Orphans, trial: Trial) -> bool:
    return orphans is None or joins.orphans(trial) <= orphans


@dataclass(frozen=True)
class WrongOutput:
    check: Check
    output: Output
    known: frozenset[CrashCause] = frozenset()  # the crashes of the run itself
    orphans: Orphans = None

    @property
    def general(self) -> bool:
        return self.check.general

    def counterparts(self, trial: Trial) -> dict[Ref, Any]:
        """Returns the trial's outputs that stand for the failing one.

        Traced lines may also feed other keys, whose failures are not this one. Where a key is
        computed from an aggregate, it changes with the input, and any output may be the one.
        """
        outputs = trial.outputs
        return {r: v for r, v in outputs.items() if key_of(v) == self.output.key} or outputs

    def shown_by(self, trial: Trial) -> bool:
        fails = self._ran(trial) and True in map(self.fails, self.counterparts(trial).values())
        return fails and _no_new(self.orphans, trial)

    def absent_from(self, trial: Trial) -> bool:
        return self._ran(trial) and set(map(self.fails, self.counterparts(trial).values())) == {
            False
        }

    def as_in(self, trial: Trial) -> "WrongOutput":
        return replace(self, orphans=joins.orphans(trial))

    def _ran(self, trial: Trial) -> bool:
        return all(cause_of(crash) in self.known for crash in trial.crashes)

    def fails(self, record: Any) -> bool | None:
        try:
            return self.check.fails(record)
        except Refusal:  # an output of a kind that the whole input never gave
            return None


@dataclass(frozen=True)
class Crashing:
    cause: CrashCause
    general: bool = True
    orphans: Orphans = None

    def shown_by(self, trial: Trial) -> bool:
        return self.cause in map(cause_of, trial.crashes) and _no_new(self.orphans, trial)

    def absent_from(self, trial: Trial) -> bool:
        return not trial.crashes

    def as_in(self, trial: Trial) -> "Crashing":
        return replace(self, orphans=joins.orphans(trial))
