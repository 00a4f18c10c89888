"""What the phases of a diagnosis share. Each phase is a function of an `Inquiry`."""

import contextlib
import functools
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal, NamedTuple

from ...analyzer.errors import our_error
from ...analyzer.findings import Blame, Finding, Report
from ...analyzer.logical.nodes import LogicalPlan
from ...analyzer.oracles.columns import names_key_alone
from ...analyzer.oracles.oracles import Oracles
from ...analyzer.oracles.wanted import Wanted
from ...analyzer.search.budget import Budget
from ...analyzer.search.records import Records, Ref
from ...analyzer.steps import Call
from ...analyzer.verdict import Evidence, verdict
from ..dataflow.protocol import Dataflow, Lineage
from ..dataflow.recorded import is_frame
from ..options import Options
from .failures import Failure
from .judgement import Judgement

if TYPE_CHECKING:
    from ...rewriter.edits.edit import Edit
    from ...rewriter.program import Program
    from ...rewriter.sites import Site
    from ...runner.stored import StoredRun

LEAST_SECONDS = 60.0

Phase = Literal["inputs", "operations", "repairs", "verification"]
# A test of a patched script's run, beyond the oracles. It returns None if it could not tell.
# It is pickled to another process.
FixTest = Callable[["Inquiry"], bool | None]


@dataclass
class Case:
    """A finding, with the experiments behind it for later phases to build on."""

    finding: Finding
    dataflow: Dataflow
    failure: Failure
    lineage: Lineage  # of the output or the crashed record that was examined
    inputs: Records  # the fewest seen to fail; for a label, the most influential
    reproduced: bool = True  # a trial on `inputs` shows the failure
    hold: Lineage | None = None  # what that trial must be held to
    wider: Records = field(default_factory=Records)  # a failing set that `inputs` was cut from
    culprits: Records = field(default_factory=Records)
    is_stray: bool = False  # without its culprit, the output is as expected
    is_repeated: bool = False  # its culprits share a key that their table has once otherwise
    start: Records = field(default_factory=Records)  # the record that `lineage` is of
    ranking: dict[Ref, int] = field(default_factory=dict)  # by influence, if not `reproduced`
    outputs: Records = field(default_factory=Records)  # failing ones, seen to have this cause
    failing: list[Records] = field(default_factory=list)  # small sets of inputs that fail alone
    passing: list[Records] = field(default_factory=list)  # and some that pass
    sites: list["Site"] = field(default_factory=list)  # all that the failure ran, best first
    feeds: list[Dataflow] = field(default_factory=list)  # whose results came through the driver
    fed_by: Records = field(default_factory=Records)  # the telling inputs, theirs among them
    is_given_the_driver: bool = False  # its trials keep what earlier actions gave in the run


@dataclass
class Suggestion:
    """Where to look for a finding's repair. A finding that has a `Case` is searched without one."""

    finding: Finding
    edits: Sequence["Edit | tuple[Edit, ...]"] = ()  # likeliest first
    sites: Sequence["Site"] = ()  # whose edits are searched, best first
    inputs: Records = field(default_factory=Records)  # a few that show the fault
    is_fixed: FixTest | None = None


class Loss(NamedTuple):
    """The call that dropped the records which would have made a missing output."""

    finding: Finding
    call: Call | None  # None if no call dropped any
    inputs: Records  # of the first few
    tried: Records  # those, and the inputs that they met
    wanted: Wanted
    node: LogicalPlan | None = None  # of the call, which may have several


@dataclass
class Inquiry:
    run: "StoredRun"
    report: Report
    oracles: Oracles = field(default_factory=Oracles)
    options: Options = field(default_factory=Options)
    budget: Budget = field(default_factory=Budget)
    dataflow: Dataflow | None = None  # the judged action, unless the script never finished one
    judgement: Judgement = field(default_factory=Judgement)
    cases: list[Case] = field(default_factory=list)
    losses: list[Loss] = field(default_factory=list)
    suggestions: list[Suggestion] = field(default_factory=list)
    so_far: Callable[[Report], None] = lambda _: None  # shows the causes, ahead of a search
    errors: list[BaseException] = field(default_factory=list)  # ours
    _evidence: list[tuple[Finding, Evidence]] = field(default_factory=list)

    @functools.cached_property
    def program(self) -> "Program":
        from ...rewriter.program import Program

        record = self.run.record
        return Program(record.sources, record.root)

    def only_names(self, finding: Finding) -> bool:
        """Whether `--wrong` picks its output, and says nothing of any value."""
        checks, columns = self.oracles.checks, self.judgement.columns
        return finding.kind == "wrong-output" and any(names_key_alone(e, columns) for e in checks)

    @property
    def allowance(self) -> float:
        """The seconds of a budget. Each step of a frame takes queries, and a pass takes a job."""
        if self.options.budget is not None:
            return self.options.budget
        record = self.run.record
        return max(LEAST_SECONDS, record.seconds, sum(is_frame(record, e.id) for e in record.steps))

    def add(self, case: Case) -> None:
        self.cases.append(case)
        self.report.findings.append(case.finding)

    def note_error(self, error: BaseException, activity: str) -> None:
        """Logs a bug of ours, and says in the report which activity it stopped."""
        self.errors.append(error)
        if (said := our_error(error, activity)) not in self.report.unchecked:
            self.report.unchecked.append(said)

    def observe(self, finding: Finding, evidence: Evidence) -> None:
        self._evidence.append((finding, evidence))

    def evidence(self, finding: Finding) -> Evidence:
        """Returns all that has been observed about the finding so far."""
        observed = (evidence for each, evidence in self._evidence if each is finding)
        return functools.reduce(Evidence.__or__, observed, Evidence.NONE)

    def blame(self, finding: Finding) -> Blame:
        """Returns the verdict on the evidence so far. The finding gets it after the last phase."""
        return verdict(self.evidence(finding))

    @contextlib.contextmanager
    def timed(self, phase: Phase) -> Iterator[None]:
        started = time.perf_counter()
        try:
            yield
        finally:
            seconds = self.report.seconds
            setattr(seconds, phase, getattr(seconds, phase) + time.perf_counter() - started)
