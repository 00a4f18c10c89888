"""Input lines as a finding lists them."""

import dataclasses

from ...analyzer.display import cut
from ...analyzer.findings import Input
from ...analyzer.search.records import Records
from ..dataflow.protocol import Dataflow

LONGEST = 10_000  # characters of a line


def listed_inputs(
    dataflow: Dataflow,
    witnesses: Records,
    culprits: Records | None = None,
    among: Records | None = None,
) -> list[Input]:
    """Returns the culprits first. Paths come from a trial of them all, or of those `among`."""
    culprits = culprits or Records()
    if not (inputs := witnesses | culprits):
        return []
    trial = dataflow.trial(among or inputs)
    listed = (
        dataclasses.replace(
            each,
            text=cut(each.text, LONGEST),
            role="culprit" if ref in culprits else "witness",
            path=trial.path(ref),
        )
        for ref, each in dataflow.describe(inputs).items()
    )
    return sorted(listed, key=lambda each: each.role == "witness")
