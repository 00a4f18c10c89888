"""Says through which hand-offs a diagnosis went, and at which files its trail ends."""

import os
import re

from ..dataflow.recorded import recording_of
from .inquiry import Inquiry


def note_trail(inquiry: Inquiry) -> None:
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
