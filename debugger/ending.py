"""The finding for an error that a script raised in the driver, with no record to blame."""

from traceback import TracebackException

from ..analyzer.display import cut
from ..analyzer.findings import Finding, Frame
from ..runner.store.folder import RunFolder
from ..runner.store.record import RunRecord
from .summary import outline, relative


def keep_error(folder: RunFolder, error: BaseException) -> None:
    """The traceback is on the terminal alone, and reports are read elsewhere."""
    report = outline(folder)
    report.findings.append(_finding(folder.record, error))
    folder.save_findings(report)


def _finding(record: RunRecord, error: BaseException) -> Finding:
    kind, told = type(error).__name__, TracebackException.from_exception(error)
    message = cut(str(told).strip().partition("\n")[0])  # Spark's go on with a plan and a stack
    return Finding(
        "crash",
        f"{kind}: {message}" if message else kind,
        count=0,
        frames=[
            Frame(
                relative(record, at.filename),
                at.name,
                at.lineno,
                at.colno,
                at.end_lineno,
                at.end_colno,
            )
            for at in told.stack
            if at.filename in record.sources and at.lineno
        ],
        notes=["It failed in the driver's own code, outside every Spark function."],
        cause=kind,
    )
