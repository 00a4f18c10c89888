"""Input lines as a finding lists them."""

import dataclasses

from ...analyzer.display import cut
from ...analyzer.findings import Input
from ...analyzer.search.records import Records
from ..diagnosis.subject import Subject

LONGEST = 10_000  # characters of a line


def listed_inputs(
    subject: Subject,
    witnesses: Records,
    culprits: Records | None = None,
    among: Records | None = None,
) -> list[Input]:
    """Culprits first, each with what the job made of it beside the others or those `among`."""
    culprits = culprits or Records()
    if not (inputs := witnesses | culprits):
        return []
    trial = subject.trial(among or inputs)
    listed = (
        dataclasses.replace(
            each,
            text=cut(each.text, LONGEST),
            role="culprit" if ref in culprits else "witness",
            path=trial.path(ref),
        )
        for ref, each in subject.describe(inputs).items()
    )
    return sorted(listed, key=lambda each: each.role == "witness")
