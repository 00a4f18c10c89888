"""Notes which of its own checks a job failed, while the error that says so is at hand."""

import traceback
from dataclasses import dataclass
from types import FrameType

from ..analyzer.assertions import assertion_at
from ..analyzer.expressions import module_of
from ..analyzer.oracles.expected import Expected
from ..analyzer.oracles.tables import rows_of
from ..runner.store.folder import RunFolder
from ..runner.store.record import RunRecord
from .dataflow.recorded import is_frame
from .summary import relative

_NAME = "check"


@dataclass(frozen=True)
class FailedCheck:
    place: str
    action: int  # the index of the one whose rows it judged
    expected: Expected | None = None  # what they should be; otherwise there should be none


def keep_check(folder: RunFolder, error: BaseException) -> None:
    record, stack = folder.record, list(traceback.walk_tb(error.__traceback__))
    own = [(frame, line) for frame, line in stack if frame.f_code.co_filename in record.sources]
    comparing = [each for each, _ in stack if each.f_code.co_name == "assertDataFrameEqual"]
    found = (_of_assertion(record, frame.f_code.co_filename, line) for frame, line in own[::-1])
    check = _of_comparison(record, comparing[-1]) if comparing else next(filter(None, found), None)
    if check:
        folder.save_private(_NAME, check)


def failed_check(folder: RunFolder) -> FailedCheck | None:
    is_kept = (folder.private / f"{_NAME}.pickle").exists()
    check: FailedCheck | None = folder.load_private(_NAME) if is_kept else None
    return check


def _of_assertion(record: RunRecord, file: str, line: int) -> FailedCheck | None:
    if not ((tree := module_of(record.sources[file])) and (found := assertion_at(tree, line))):
        return None
    calls = {(file, each.end_lineno, each.attr) for each in found.calls}
    for index, action in reversed(list(enumerate(record.actions))):
        call = action.call
        if (call.file, call.line, call.method) in calls and is_frame(record, action.step):
            return FailedCheck(f"{relative(record, file)}:{found.line}", index)
    return None


def _of_comparison(record: RunRecord, frame: FrameType) -> FailedCheck | None:
    """PySpark collects the actual rows and then the expected ones, unless the schemas differ."""
    given = frame.f_locals
    if "expected_list" not in given or isinstance(given["actual"], list):
        return None
    index = len(record.actions) - 1 - (not isinstance(given["expected"], list))
    call = record.actions[index].call
    rows = rows_of("expected", given["expected_list"])
    expected = Expected("the expected rows", rows, max(given["rtol"], given["atol"]))
    return FailedCheck(f"{relative(record, call.file)}:{call.line}", index, expected)
