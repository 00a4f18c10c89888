"""The actions of a stored run that have outputs to look at."""

from dataclasses import dataclass

from ...analyzer.cells import line_of
from ...runner.store.record import RunRecord
from ..diagnosis.actions import judged_action
from ..options import ChosenRows, Options
from ..summary import relative


@dataclass(frozen=True)
class Action:
    index: int  # among all that the run began
    method: str
    file: str
    line: int

    def __str__(self) -> str:
        return f"{self.method} at {self.file}:{self.line}"


def actions_of(record: RunRecord) -> list[Action]:
    """Returns those that finished. Of a call in a loop, the last round stands for all."""
    last = {
        (call.file, call.line, call.column): Action(
            index, call.method, relative(record, call.file), call.line
        )
        for index, action in enumerate(record.actions)
        if action.finished and action.kind != "internal" and (call := action.call)
    }
    return sorted(last.values(), key=lambda action: action.index)


def judging(record: RunRecord, index: int) -> Options:
    """Returns the options that choose an action. Its line will not do if another shares it."""
    action = record.actions[index]
    if judged_action(record, line := line_of(record.script, action.call)) is action:
        return Options(at=line)
    return Options(rows=ChosenRows(index))
