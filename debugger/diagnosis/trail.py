"""Says through which hand-offs a diagnosis went, and at which files or queries its trail ends."""

import os
import re

from ...analyzer.verdict import Evidence
from ..dataflow.recorded import recording_of
from .inquiry import Inquiry

_UNOPENED = (
    "The trail ends at a query that is not looked into: an input named sql is a row of its result, "
    "and the fault may be in that query. It would be followed if it read its table through "
    "a temporary view."
)


def note_trail(inquiry: Inquiry) -> None:
    _note_queries(inquiry)
    _note_hand_offs(inquiry)


def _note_queries(inquiry: Inquiry) -> None:
    """A query that reads nothing recorded is itself a source."""
    recording = recording_of(inquiry.run)
    if any(recording.terms[each].method == "sql" for each in recording.origins):
        for finding in inquiry.report.findings:
            if any(each.source == "sql" for each in finding.inputs):
                finding.notes.insert(0, _UNOPENED)
                inquiry.observe(finding, Evidence.COMPUTED_INPUT)


def _note_hand_offs(inquiry: Inquiry) -> None:
    record, recording = inquiry.run.record, recording_of(inquiry.run)
    if not (recording.hand_offs or recording.trail_ends):
        return
    flow = inquiry.dataflow
    steps = {each.step for each in flow.plan.walk()} if flow else set(recording.steps.values())
    terms = {term for term, step in recording.steps.items() if step in steps}
    for finding in inquiry.report.findings:
        named = {each.source.removesuffix(", row") for each in finding.inputs}
        named |= {e.file.removesuffix(", row") for e in finding.derivation if e.is_input}
        for source in sorted(terms & recording.trail_ends.keys() & recording.origins.keys()):
            files = [each.name for each in recording.origins[source].files.values()]
            if not (named and files) or not named.isdisjoint(files):
                place = _folder_of(files) if files else "the driver"
                finding.notes.insert(
                    0, f"The trail ends at {place}: {recording.trail_ends[source]}"
                )
    followed = (
        each for t, each in recording.hand_offs.items() if t in terms - {*recording.origins}
    )
    passed = dict.fromkeys(
        each.place + "".join(f" (run {run})" for run in each.runs[-1:] if run != record.id)
        for each in followed
        if not each.is_through_driver
    )
    if passed:
        inquiry.report.notes.append(f"Traced through what was written to {', '.join(passed)}.")


def _folder_of(files: list[str]) -> str:
    """Returns the folder that they share, short of any partition."""
    shared = (
        os.path.commonpath(map(os.path.dirname, files))
        if len({e[0] == "/" for e in files}) == 1
        else ""
    )
    return re.sub(r"/[^/]*=.*", "", shared) or files[0]
