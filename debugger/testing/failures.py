"""Works out what a test's failure says about its job, and has that diagnosed."""

import contextlib
from collections.abc import Iterator
from types import TracebackType
from typing import Any

from ...analyzer.errors import Refusal, our_error
from ...analyzer.oracles.checks import Holds
from ...analyzer.oracles.oracles import Oracles
from ...runner.driver import JobCrashed
from ..options import Options
from .checks import CheckFailed
from .expectations import LARGEST, alike, equal, expected, same_records, wanted_instead
from .harness import WORKERS, Harness
from .section import BUDGET, section

LOOKED_AT = 5  # of the last actions, for the one that a comparison is about
UNKNOWN = (
    "No diagnosis: the assertion does not say which outputs are wrong. One that does compares\n"
    f"an action's whole result (up to {LARGEST:,} records) with `==`, "
    "or is `bigdebug.assert_all(rdd, TEST)`."
)
_PACKAGE = __name__.partition(".")[0]


def hide_our_frames(error: BaseException, entry: TracebackType | None) -> None:
    """Cuts the traceback of a crash or a refusal at the user's call."""
    while entry and entry.tb_next and isinstance(error, JobCrashed | Refusal):
        if str(entry.tb_next.tb_frame.f_globals.get("__name__")).partition(".")[0] == _PACKAGE:
            entry.tb_next = None
        entry = entry.tb_next


def is_about_a_job(harness: Harness, error: BaseException) -> bool:
    ran = bool(harness.driver.record.actions)
    return ran and (isinstance(error, AssertionError) or _is_crash(harness, error))


def explain(harness: Harness, error: BaseException) -> str:
    """Returns the diagnosis as text. It never raises, so the test's own failure is reported."""
    try:
        return _explain(harness, error)
    except Refusal as refusal:
        return f"No diagnosis: {refusal}"
    except Exception as ours:
        return our_error(ours, "the diagnosis")


def _explain(harness: Harness, error: BaseException) -> str:
    count = len(harness.driver.record.actions)
    if _is_crash(harness, error):
        return _diagnose(harness, count, Oracles(), crashed=True)
    if isinstance(error, CheckFailed) and error.test:
        return _diagnose(harness, count, Oracles((Holds(error.test),)))
    sides = harness.compared
    if sides and "==" in str(error) and not equal(*sides):
        for count, outputs in _latest_results(harness):
            for result, other in sides, sides[::-1]:
                if (wanted := wanted_instead(outputs, result, other)) is not None:
                    return _compare(harness, count, outputs, wanted)
    return UNKNOWN


def _latest_results(harness: Harness) -> Iterator[tuple[int, list[Any]]]:
    """Yields each action's outputs, latest first, with the number of actions up to it.

    They are computed again, so a test that passes pays nothing to keep them.
    """
    from ..api.opened import Opened
    from ..api.trace import Trace

    actions = harness.driver.record.actions
    for count in range(len(actions), 0, -1)[:LOOKED_AT]:
        action = actions[count - 1]
        if action.finished and action.kind != "internal" and sum(action.sizes.values()) <= LARGEST:
            opened = Opened(harness.store(count), WORKERS)
            with contextlib.closing(opened.run):
                outputs = Trace._whole(opened, action.stage, action.step).values()
            yield count, outputs


def _compare(harness: Harness, count: int, outputs: list[Any], wanted: list[Any]) -> str:
    call = harness.driver.record.actions[count - 1].call
    result = f"The result of {call.method} at line {call.line}"
    if same_records(outputs, wanted):
        return (
            f"{result} has the expected records, in another order or container.\n"
            "Spark promises an order only after a sort: compare sorted lists, sets or dicts."
        )
    if alike(outputs, wanted):
        return f"{result} has the expected values, but for their types, nesting or spaces."
    return _diagnose(harness, count, Oracles((expected(outputs, wanted),)))


def _diagnose(harness: Harness, count: int, oracles: Oracles, crashed: bool = False) -> str:
    from ..api.diagnosis import diagnose
    from ..api.opened import Opened

    folder = harness.store(count, crashed)
    line = folder.record.actions[-1].call.line
    options = Options(at=line, budget=BUDGET, rerun=False)
    report = diagnose(Opened(folder, WORKERS), oracles, options)
    if not report.findings:
        return "No diagnosis: computed again, the job's outputs do not show the failure."
    return section(report)


def _is_crash(harness: Harness, error: BaseException) -> bool:
    """Whether a record raised the error: as a `JobCrashed`, or as itself in a driver's `reduce`."""
    record = harness.driver.record
    if not record.crashes or record.actions[-1].finished:
        return False
    return any(
        isinstance(each, JobCrashed) or type(each).__name__ == record.crashes[-1].error
        for each in (error, error.__cause__, error.__context__)
    )
