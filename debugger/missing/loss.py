"""Where some records were lost, in any kind of job."""

from dataclasses import dataclass, field

from ...analyzer.findings import Operation
from ...analyzer.search.records import Records
from ...analyzer.verdict import Evidence
from ...rewriter.edits.edit import Edit
from ...rewriter.sites import Site

UNTRIED = "No replay could make the output from these inputs, so this rests on their text alone."


@dataclass
class Loss:
    what: str  # follows the missing output in a sentence, such as "filter at job.py:7 dropped..."
    cause: str  # the same, with no record in it
    recovered: set[int]  # the goal's outputs that it explains
    inputs: Records  # that would have made them
    partners: Records = field(default_factory=Records)  # that they should have met
    witnesses: Records = field(default_factory=Records)  # that they did meet
    operations: list[Operation] = field(default_factory=list)
    sites: list[Site] = field(default_factory=list)  # whose edits may mend it
    edits: list[tuple[Edit, ...]] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    evidence: Evidence = Evidence.NONE
    call: int | None = None  # the id of the one that dropped them
    crashed: bool = False  # which has a finding of its own
    is_near_miss: bool = False  # a value all but matched, so the loss is hardly meant
