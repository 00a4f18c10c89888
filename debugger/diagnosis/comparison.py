"""Sets a case beside other records: those of its own trace, and those of passing outputs."""

import functools

from ...analyzer.search.ddmin import Search
from ...analyzer.search.records import Records
from ..dataflow.protocol import Dataflow
from .causes import Cause
from .controls import Pool, Usual, thinned
from .failures import Failure, WrongOutput
from .inquiry import Case, Inquiry
from .localize import FEWEST_PASSING, Localizer, Marks
from .roles import dismiss_partners, find_culprits

PASSING_OUTPUTS = 24  # whose records make the controls
POOLED = 20_000  # inputs of those, if it takes Spark to trace them
LARGEST_SET = 4  # units in a control
OUTPUT_TEST = 64  # a test of a whole output has at most a few times as many inputs
PROBED = 4000  # inputs, in all such passing tests
ORDINARY = (
    "Every set of so few records that was tried fails the test, so these inputs are ordinary "
    "ones. A test of a total may say little about a part."
)
GUESSED = "No input stands out as the culprit. The first one only sways the output most."


class Comparison:
    def __init__(self, inquiry: Inquiry, dataflow: Dataflow) -> None:
        self.inquiry = inquiry
        self.dataflow = dataflow
        self.usual = Usual(dataflow)
        with inquiry.timed("operations"):
            self.localizer = Localizer(inquiry)
        self._controls: dict[tuple[object, int], tuple[list[Records], int]] = {}

    def examine(self, case: Case, start: Records, known: list[Cause]) -> Cause:
        cause = Cause(case, start[0], self.inquiry.judgement.examples[start[0]][0])
        with self.inquiry.budget.attempt():
            self.inquiry.budget.check()
            if case.finding.minimal and (alike := self._on_known_path(case, known)):
                case.culprits = case.inputs.at(*alike.culprits.steps) or case.culprits
            elif case.finding.minimal:
                with self.inquiry.timed("inputs" if len(case.inputs) > 1 else "operations"):
                    pool = Pool.behind(self.dataflow, start, case.lineage)
                    failing = self.inquiry.judgement.failing
                    find_culprits(case, pool, self.usual, failing, self.inquiry.budget)
            with self.inquiry.timed("operations"):
                ordinary = self._add_tests(case, start)
                if case.finding.minimal:
                    dismiss_partners(case, self.inquiry.budget)
                cause.marks = self.localizer.marks(case)
                if ordinary:
                    case.culprits = Records()
                    case.finding.notes.append(ORDINARY)
                elif not case.culprits and (case.finding.minimal or not case.failure.general):
                    case.culprits = self._on_path(case, cause.marks) or self._likeliest(case)
                    case.inputs |= case.culprits
                oddities = [(r[0], self.usual.oddity(r)) for r in case.culprits.slice(0, 8)]
                cause.odd = next((each for each in oddities if each[1].striking), None)
        return cause

    def rank(self, case: Case) -> None:
        with self.inquiry.timed("operations"), self.inquiry.budget.attempt():
            if not self.inquiry.budget.spent or len(case.inputs) <= 4 * OUTPUT_TEST:
                self.localizer.rank(case, bad_data=self.inquiry.blame(case.finding) == "data")

    def _on_known_path(self, case: Case, known: list[Cause]) -> Case | None:
        """Returns a known case whose path it takes. With one input a source, it has those roles."""
        steps, marked = case.inputs.steps, [each for each in known if each.marks.exclusive]
        if len(steps) > 1:
            marked = [each for each in marked if each.case.inputs.steps == steps]
        if not marked or len(case.inputs) > len(steps):
            return None
        with self.inquiry.timed("operations"):
            ran = self.localizer.spectrum(self.dataflow, case.inputs, case.hold).samples
        return next((each.case for each in marked if each.marks.telling <= ran.keys()), None)

    def _add_tests(self, case: Case, start: Records) -> bool:
        """Tests of a few records each are the sharpest. A label needs tests of whole outputs.

        Returns whether any records as few as the case's fail, so that those are nothing special.
        """
        judgement, ordinary = self.inquiry.judgement, False
        if case.finding.minimal and len(case.inputs) <= OUTPUT_TEST:
            passing, failed = self._small_controls(case)
            if judgement.judged == 1:
                failed = len(case.failing) - 1
            case.passing += passing
            reduced = len(case.inputs) < len(case.lineage.inputs)
            ordinary = reduced and failed >= FEWEST_PASSING and not case.passing
            if len(passing) >= FEWEST_PASSING or not judgement.passing:
                return ordinary
        if not case.reproduced or len(case.inputs) > 4 * OUTPUT_TEST:
            sample = thinned(self.dataflow, start, case.lineage, OUTPUT_TEST)
            case.failing = [sample if case.reproduced else sample | case.inputs]
        case.passing += [test for test in self._output_controls if test not in case.passing]
        return ordinary

    def _small_controls(self, case: Case) -> tuple[list[Records], int]:
        """Returns the passing sets like the case's from passing outputs, and how many fail."""
        failure: Failure = case.failure
        merged = self.dataflow.trial(case.inputs, hold=case.hold).contributions()
        units = min(len(case.inputs), len(merged[-1]) if merged else 1, LARGEST_SET) or 1
        key = (failure.check if isinstance(failure, WrongOutput) else failure), units
        if key not in self._controls:
            passing, failed = [], 0
            self.dataflow.foresee(tests := self._pool.sets(units)[: self.dataflow.cost.controls])
            for test in tests:
                self.inquiry.budget.check()
                trial = self.dataflow.trial(test)
                failed += failure.shown_by(trial)
                passing += [test] if failure.absent_from(trial) else []
            self._controls[key] = passing, failed
        return self._controls[key]

    @functools.cached_property
    def _passing_outputs(self) -> Records:
        return Records.of(*self.inquiry.judgement.passing)

    @functools.cached_property
    def _pool(self) -> Pool:
        dataflow, judgement = self.dataflow, self.inquiry.judgement
        refs = self._passing_outputs.sample(PASSING_OUTPUTS)
        is_large = len(refs) * len(dataflow.inputs()) > POOLED * judgement.judged
        if is_large and not dataflow.cost.is_local:  # these have been traced already
            refs = judgement.controls
        return Pool.behind(dataflow, Records.of(*refs))

    @functools.cached_property
    def _output_controls(self) -> list[Records]:
        tests: list[Records] = []
        refs = self._passing_outputs.sample(self.dataflow.cost.controls)
        self.dataflow.foresee_traces(Records.of(*refs))
        for ref in refs[::4] + refs[2::4] + refs[1::2]:
            if sum(map(len, tests)) < PROBED and not self.inquiry.budget.spent:
                output = Records.of(ref)
                tests.append(
                    thinned(self.dataflow, output, self.dataflow.trace(output), OUTPUT_TEST)
                )
        return tests

    def _on_path(self, case: Case, marks: Marks) -> Records:
        """Returns the fewest inputs that run the telling operations."""

        def takes_path(inputs: Records) -> bool:
            ran = self.localizer.spectrum(self.dataflow, inputs, None).samples
            return marks.telling <= ran.keys()

        search = Search(takes_path, self.inquiry.budget)
        if marks.exclusive and (search.fails(case.inputs) or search.fails(case.failing[0])):
            search.minimise()
        return search.best or Records()

    def _likeliest(self, case: Case) -> Records:
        if case.reproduced:
            # Others of this trace can stand in for them, but those of passing outputs cannot.
            return case.inputs if case.passing and len(case.inputs) <= LARGEST_SET else Records()
        odd = self.usual.odd_among(case.inputs)
        # If hardly an output is right, the most influential input is as much to blame as any other.
        judgement = self.inquiry.judgement
        is_rare = len(judgement.failing) <= 0.75 * judgement.judged or judgement.judged <= 2
        if odd or not is_rare:
            return odd
        case.finding.notes += [GUESSED] * (len(case.lineage.inputs) > 1)
        return Records.of(*list(case.ranking)[:1])
