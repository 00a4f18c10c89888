"""The wording of a record's path: what each call of the job made of it."""

from collections.abc import Sequence
from typing import Literal

from ...analyzer.display import cut
from ...analyzer.findings import StepValue
from ...runner.store.record import RunRecord
from ..summary import relative

SHOWN = 3  # values, where one record became several


def step_value(
    record: RunRecord,
    step: int,
    outcome: Literal["value", "kept", "dropped", "raised"],
    text: str = "",
) -> StepValue:
    call = record.steps[step].call
    file = relative(record, call.file)
    return StepValue(call.id, call.method, file, call.line, outcome, cut(text))


def several(first: Sequence[str], count: int, separator: str) -> str:
    """Joins the texts of the first `SHOWN` of `count` values."""
    more = [f"and {count - SHOWN:,} more"] * (count > SHOWN)
    return separator.join([*first, *more])
