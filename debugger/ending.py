"""The finding for an error that a script raised in the driver, with no record to blame."""

from dataclasses import replace
from traceback import TracebackException

from ..analyzer.display import cut
from ..analyzer.findings import Finding, Frame
from ..runner.script import Ending
from ..runner.store.folder import RunFolder
from ..runner.store.record import RunRecord
from .failed_checks import keep_check
from .summary import outline, relative

_NOTE = "It failed in the driver's own code, outside every Spark function."


def keep_ending(folder: RunFolder, ending: Ending) -> None:
    """Stores its error as a finding, so that later reports have its traceback."""
    if cause := ending.error or ending.exit:
        keep_check(folder, cause)
    if ending.error:
        report = outline(folder)
        report.findings.append(_finding(folder.record, ending.error))
        folder.save_findings(report)


def driver_failure(folder: RunFolder) -> Finding:
    """Returns the error that was kept or, if the script called `exit`, its status."""
    stored = folder.findings
    kept = (each for each in (stored.findings if stored else ()) if _NOTE in each.notes)
    summary = f"the script ended with status {folder.record.status}"
    return next(kept, Finding("crash", summary, count=0, notes=[_NOTE], cause=summary))


def _finding(record: RunRecord, error: BaseException) -> Finding:
    kind, told = type(error).__name__, TracebackException.from_exception(error)
    message = cut(str(told).strip().partition("\n")[0])  # Spark's go on with a plan and a stack
    return Finding(
        "crash",
        f"{kind}: {message}" if message else kind,
        count=0,
        frames=[
            replace(at, file=relative(record, at.file))
            for at in Frame.all_of(error)
            if at.file in record.sources and at.line
        ],
        notes=[_NOTE],
        cause=kind,
    )
