"""Makes an oracle of rows that take Spark, or a run of other code, to get."""

import dataclasses
from collections.abc import Sequence
from typing import Any

from ...analyzer.errors import Refusal
from ...analyzer.fields import columns
from ...analyzer.oracles.comparison import as_expected, comparison
from ...analyzer.oracles.tables import first_rows, require_few
from ...runner.store.store import Store
from ..dataflow.opening import dataflow_of
from ..dataflow.recorded import has_frames, is_frame
from ..diagnosis.actions import chosen_action, judged_action
from ..diagnosis.inquiry import Inquiry
from ..options import Baseline
from . import stored
from .versions import Versions


def adopt_truth(inquiry: Inquiry, versions: Versions | None) -> None:
    oracles, report, run = inquiry.oracles, inquiry.report, inquiry.run
    if not (action := chosen_action(run.record, inquiry.options)):
        report.unchecked.append("The job ended before its last action, so nothing was compared.")
        return
    outputs = require_few(dataflow_of(run, action.stage).scan(first_rows).values(), "The job")
    if versions:
        name, truth = versions.baseline.name, _of_baseline(inquiry, versions, versions.baseline)
    elif is_frame(run.record, action.step):
        from ..dataflow.dataframe.reading import table_rows

        name, truth = oracles.table.rpartition("/")[2], table_rows(run, oracles.table)
    else:
        raise Refusal(f"--expected {oracles.table} is no text file, and the outputs are no Rows.")
    if unshared := _unshared(truth, outputs, name):
        if not (versions and columns(truth[0]).keys() & columns(outputs[0]).keys()):
            raise Refusal(f"{unshared} Select the same columns, or judge another action with --at.")
        report.notes.append(f"{unshared} The others are compared.")
    expected = as_expected(name, truth, outputs, oracles.key, oracles.tolerance)
    report.comparison = comparison(expected, truth, outputs)
    checks = (*(oracles.checks if oracles.given else ()), expected)
    inquiry.oracles = dataclasses.replace(oracles, checks=checks, table="")


def _of_baseline(inquiry: Inquiry, versions: Versions, baseline: Baseline) -> list[Any]:
    if not baseline.run:
        return versions.earlier_outputs()
    folder = Store.holding(inquiry.run.folder).open(baseline.run)
    changes = stored.input_changes(folder, inquiry.run.folder)
    inquiry.report.notes.append(f"Since {baseline.name}: {changes.words}")
    line = inquiry.options.at and versions.earlier_line(inquiry.options.at)
    if not (action := judged_action(folder.record, line)):
        raise Refusal(f"--against {baseline.name}: it ended before its last action.")
    if (kept := stored.kept_outputs(folder, action)) is not None:
        return kept
    if has_frames(inquiry.run.record) and (write := stored.intact_write(folder, action)):
        from ..dataflow.dataframe.reading import written_rows

        return written_rows(inquiry.run, write)
    stored.require_same_inputs(baseline.name, changes)
    inquiry.report.notes.append(
        f"The outputs of {baseline.name} were not kept. They were computed again from its code, "
        "arguments and files, with today's configuration."
    )
    return versions.earlier_outputs(folder.record.arguments, [each.url for each in changes.new])


def _unshared(truth: Sequence[Any], outputs: Sequence[Any], name: str) -> str:
    then, now = (
        ([*columns(each[0])] for each in (truth, outputs)) if truth and outputs else ([], [])
    )
    sides = (f"{name} has", then, now), ("the outputs have", now, then)
    said = (
        f"Only {who} {', '.join(own)}."
        for who, names, others in sides
        if (own := [each for each in names if each not in others])
    )
    return " ".join(said)
