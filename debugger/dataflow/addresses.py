"""Steps as users name them: by a source line, or by the variable that holds them."""

import re
from collections import defaultdict

from ...analyzer.cells import is_at
from ...analyzer.display import cut
from ...analyzer.errors import Refusal
from ...analyzer.findings import StepSummary
from ...runner.dataframe.terms import Recording
from ...runner.store.record import ActionRecord, RunRecord, StepRecord
from ..names import names_of
from ..summary import relative
from .recorded import is_frame

At = int | str | StepSummary  # 12, "job.py:12", "12.map" among several on a line, or "totals"
LISTED = 20
_PLACE = re.compile(r"(?:(.+):)?(\d{1,9})(?:\.(\w+))?")


class Addresses:
    """One call makes several steps. It is shown as the one whose records go on to other calls."""

    def __init__(self, record: RunRecord, recording: Recording | None = None) -> None:
        """With the recording, a frame's `rdd` is a child of that frame."""
        self.record = record
        self.parents = {step.id: step.parents for step in record.steps}
        if recording:
            handed = (each for each in recording.handed.items() if each[0] in self.parents)
            self.parents |= {source: [recording.steps[term]] for source, term in handed}
        self.actions = [action for action in record.actions if action.kind != "internal"]
        self.shown = {action.step for action in self.actions}
        frames = [step for step in record.steps if is_frame(record, step.id)]
        self.shown |= {*{step.call.id: step.id for step in frames}.values()}  # a call's last
        self.children: dict[int, list[int]] = defaultdict(list)
        for step in record.steps:
            for parent in self.parents[step.id]:
                self.children[parent].append(step.id)
                if record.steps[parent].call.id != step.call.id:
                    self.shown.add(parent)

    def find(self, at: At) -> list[int]:
        """Returns the steps at an address, in the order that they were made. A loop has many."""
        shown = [self.record.steps[step] for step in sorted(self.shown)]
        if isinstance(at, StepSummary):
            return [step.id for step in shown if step.call.id == at.step]
        text, sources = str(at).strip(), self.record.sources
        if not (place := _PLACE.fullmatch(text)):
            return [step.id for step in shown if text in names_of(step.call, sources)]
        file, line, method = place[1], int(place[2]), place[3]
        there = [step for step in shown if self._is_at(step, file, line, method)]
        acting = {action.call.id for action in self.actions}
        there = [step for step in there if step.call.id not in acting] or there
        if there:
            last = max(there, key=lambda step: step.call.id).call
            return [step.id for step in there if step.call.column == last.column]
        return [each.step for each in self.actions if self._is_at(each, file, line, method)]

    def require(self, at: At) -> list[int]:
        if not (steps := self.find(at)):
            raise Refusal(self.lacking(at))
        return steps

    def lacking(self, at: At) -> str:
        labels = list(dict.fromkeys(map(self.label, sorted(self.shown))))
        listed = ", ".join(labels[:LISTED]) + (", ..." if len(labels) > LISTED else "")
        return (
            f"No step of the job ran at {cut(str(at), 80)!r}. "
            f"Name the line or the variable of one of these: {listed}."
        )

    def variable(self, step: int) -> str:
        return next(iter(names_of(self.record.steps[step].call, self.record.sources)), "")

    def place(self, step: int) -> str:
        call = self.record.steps[step].call
        return f"{relative(self.record, call.file)}:{call.line}"

    def label(self, step: int) -> str:
        name, method = self.variable(step), self.record.steps[step].call.method
        return f"{self.place(step)} {name}{' = ' if name else ''}{method}"

    def neighbours(self, step: int, forward: bool) -> set[int]:
        """Returns the nearest shown steps before or after it."""
        found, pending = list[int](), [step]
        while pending:
            each = pending.pop()
            for near in self.children[each] if forward else self.parents[each]:
                (found if near in self.shown else pending).append(near)
        return set(found)

    def members(self, step: int) -> list[int]:
        """Returns the step and its ancestors within the same call, parents first."""
        call, found = self.record.steps[step].call.id, {step}
        for each in range(step, -1, -1):
            if each in found:
                parents = self.record.steps[each].parents
                found.update(p for p in parents if self.record.steps[p].call.id == call)
        return sorted(found)

    def _is_at(
        self, made: StepRecord | ActionRecord, file: str | None, line: int, method: str | None
    ) -> bool:
        at = f"{file}:{line}" if file else line
        return method in (None, made.call.method) and is_at(self.record.script, made.call, at)
