"""Makes an oracle of rows that take Spark, or a run of other code, to get."""

import dataclasses
from typing import Any

from ...analyzer.errors import Refusal
from ...analyzer.fields import columns
from ...analyzer.oracles.comparison import as_expected, comparison, shared_columns
from ...analyzer.oracles.expected import Expected
from ...analyzer.oracles.tables import first_rows, require_few
from ...runner.driver import KEPT_OUTPUTS
from ...runner.store.record import ActionRecord, WriteRecord
from ...runner.store.store import Store
from ..dataflow.opening import dataflow_of
from ..dataflow.recorded import delivered_count, has_frames, intact_write, is_frame, kept_outputs
from ..diagnosis.actions import chosen_action, judged_action
from ..diagnosis.inquiry import Inquiry
from ..repair.patched_run import Gathering
from . import stored
from .versions import Versions


def adopt_truth(inquiry: Inquiry, versions: Versions | None) -> None:
    oracles, report, run = inquiry.oracles, inquiry.report, inquiry.run
    if not (action := chosen_action(run.record, inquiry.options)):
        report.unchecked.append("The job ended before its last action, so nothing was compared.")
        return
    if versions:
        expected = _against(inquiry, action, versions)
    elif is_frame(run.record, action.step):
        from .tables import expected_table

        expected = expected_table(inquiry, action)
    else:
        raise Refusal(f"--expected {oracles.table} is no text file, and the outputs are no Rows.")
    checks = (*(oracles.checks if oracles.given else ()), expected)
    inquiry.oracles = dataclasses.replace(oracles, checks=checks, table="")


def _against(inquiry: Inquiry, action: ActionRecord, versions: Versions) -> Expected:
    run, name, oracles = inquiry.run, versions.baseline.name, inquiry.oracles
    is_large = is_frame(run.record, action.step) and delivered_count(run, action) > KEPT_OUTPUTS
    truth = _of_baseline(inquiry, versions, "files" if is_large else "rows")
    if isinstance(truth, WriteRecord):
        from .saved import SavedTruth

        versions.saved = SavedTruth(inquiry, action, name, truth)
        return versions.saved.expected
    outputs = require_few(dataflow_of(run, action.stage).scan(first_rows).values(), "The job")
    if truth and outputs:
        shared_columns([*columns(truth[0])], [*columns(outputs[0])], name, inquiry.report.notes)
    expected = as_expected(name, truth, outputs, oracles.key, oracles.tolerance)
    inquiry.report.comparison = comparison(expected, truth, outputs)
    return expected


def _of_baseline(
    inquiry: Inquiry, versions: Versions, gathers: Gathering
) -> list[Any] | WriteRecord:
    if not (baseline := versions.baseline).run:
        return versions.earlier_outputs(gathers)
    folder = Store.holding(inquiry.run.folder).open(baseline.run)
    changes = stored.input_changes(folder, inquiry.run.folder)
    inquiry.report.notes.append(f"Since {baseline.name}: {changes.words}")
    line = inquiry.options.at and versions.earlier_line(inquiry.options.at)
    if not (action := judged_action(folder.record, line)):
        raise Refusal(f"--against {baseline.name}: it ended before its last action.")
    if (kept := kept_outputs(folder, action)) is not None:
        return kept
    if has_frames(inquiry.run.record) and (write := intact_write(folder, action)):
        from ..dataflow.dataframe.delivered import keeps_types
        from ..dataflow.dataframe.reading import written_rows

        is_left = gathers == "files" and keeps_types(write) and not write.has_null_partition
        return write if is_left else written_rows(inquiry.run, write)
    stored.require_same_inputs(baseline.name, changes)
    inquiry.report.notes.append(
        f"The outputs of {baseline.name} were not kept. They were computed again from its code, "
        "arguments and files, with today's configuration."
    )
    return versions.earlier_outputs(
        gathers, folder.record.arguments, [each.url for each in changes.new]
    )
