"""Notes what only the driver sees, and a hazard may later rest on."""

import sys
from collections.abc import Callable, Sequence
from types import FunctionType
from typing import Any

from ...analyzer.captures import functions_in, variables
from ...analyzer.display import show
from ..store.record import AccumulatorUse, Rebinding, RunRecord

Bindings = list[tuple[FunctionType, dict[str, Any]]]
MOST_NOTED = 2000  # of each kind, in one run
WIDTH = 120
_OURS = f"{__name__.partition('.')[0]}."


def bindings(functions: Sequence[object]) -> Bindings:
    """Returns what the functions' outer variables hold now."""
    theirs = (f for f in functions_in(tuple(functions)) if not str(f.__module__).startswith(_OURS))
    return [(each, found) for each in theirs if (found := variables(each))]


def note_rebindings(record: RunRecord, step: int, earlier: Bindings) -> None:
    for function, given in earlier:
        code, now = function.__code__, variables(function)
        for name, value in given.items():
            if (seen := now.get(name, value)) is not value and len(record.rebindings) < MOST_NOTED:
                values = show(value, WIDTH), show(seen, WIDTH)
                place = code.co_filename, code.co_firstlineno
                record.rebindings.append(Rebinding(step, *place, name, *values))


def reading_noter(record: RunRecord, accumulator: int) -> Callable[[Any, bool], None]:
    def note(value: Any, is_set: bool) -> None:
        user = sys._getframe(2)
        is_ours = user.f_globals.get("__name__", "").startswith(_OURS)
        if not is_ours and len(record.readings) < MOST_NOTED:
            shown = None if is_set else show(value, WIDTH)
            place = user.f_code.co_filename, user.f_lineno
            record.readings.append(AccumulatorUse(accumulator, len(record.actions), shown, *place))

    return note
