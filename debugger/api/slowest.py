"""The slow records of a timed step, with their input lines."""

from ...analyzer.errors import Refusal
from ...analyzer.search.records import Records
from ...runner.stages.live.watching import Slow
from ..dataflow.addresses import At
from ..timings import longest, timings
from .opened import Opened
from .table import Table, table_of


def slowest(opened: Opened, at: At) -> Table:
    found, kept = opened.addresses.require(at), timings(opened.folder)
    calls = {opened.record.steps[step].call.id for step in found}
    label = opened.addresses.label(found[-1])
    with opened.calling():
        timed = longest([slow for call in calls for slow in kept.get(call, ())])
        rows = [_row(opened, slow) for slow in timed]
    if not rows:
        raise Refusal(
            f"No record was timed at {label}. Run the job with --slowest "
            "for a step that has a function of yours, such as a map or a mapPartitions."
        )
    headers = "milliseconds", "input", "record"
    return table_of(headers, rows, f"the slowest records at {label}")


def _row(opened: Opened, slow: Slow) -> tuple[float, str, str]:
    where = ""
    if opened.record.lineage:
        dataflow = opened.dataflow(slow.stage)
        inputs = dataflow.trace(Records.of((*slow.node, slow.position))).inputs
        for first in dataflow.describe(inputs.slice(0, 1)).values():
            more = f" and {len(inputs) - 1:,} more" if len(inputs) > 1 else ""
            where = f"{first.source}:{first.line}{more}"
    return round(1000 * slow.seconds, 3), where, slow.record
