"""What a repair of one finding must achieve, and the inputs on which edits are tried."""

import functools
from dataclasses import dataclass, field

from ...analyzer.findings import Blame, Finding
from ...analyzer.oracles.checks import Labelled
from ...analyzer.oracles.oracles import Oracles
from ...analyzer.search.records import Records
from ...rewriter.sites import Site
from ..dataflow.protocol import Dataflow, Editor, Lineage
from ..diagnosis.controls import Pool
from ..diagnosis.failures import WrongOutput
from ..diagnosis.inquiry import Case, FixTest, Inquiry, Suggestion
from .cause import Cause

SETS = 8  # small failing sets that an edit must fix
CONTROLS = 48  # trials that a dataflow can afford for so many; a slower one gets fewer
TINY = 64  # inputs in such a set
SAMPLE = 400  # inputs, to see what else an edit changes
RUN = 20  # lines are read in runs, which is much quicker
WHOLE = 5_000  # up to so many inputs, a trial takes them all
WHOLE_FOR_LABELS = 60_000  # and so many, if nothing less can be judged
TRACED = 8  # failing outputs, and as many passing ones, whose traces stand for a larger input


@dataclass(frozen=True)
class Test:
    """Some inputs on which an edit is tried."""

    inputs: Records
    hold: Lineage | None = None
    whole: bool = False  # so that an absent output counts
    keys: frozenset[str | None] | None = None  # of the only outputs that it has all the inputs of


@dataclass
class RepairGoal:
    inquiry: Inquiry
    finding: Finding
    case: Case | None = None
    suggestions: list[Suggestion] = field(default_factory=list)
    errors: int = 0  # edits that a bug of ours left untried

    @functools.cached_property
    def dataflow(self) -> Dataflow | None:
        """The judged action, unless the finding is a crash that this never meets."""
        case, judged = self.case, self.inquiry.dataflow
        if not case or judged is case.dataflow:
            return judged
        if not judged or case.inputs - judged.inputs():
            return case.dataflow
        is_met = case.failure.shown_by(judged.trial(case.inputs, hold=case.hold))
        return judged if is_met else case.dataflow

    @functools.cached_property
    def editor(self) -> Editor:
        assert self.dataflow
        return self.dataflow.editor(self.inquiry.program)

    @property
    def is_local(self) -> bool:
        """Whether trials run in this process, and cost little more than their records do."""
        return bool(self.dataflow and self.dataflow.cost.is_local)

    @property
    def blame(self) -> Blame:
        return self.inquiry.blame(self.finding)

    @functools.cached_property
    def cause(self) -> Cause:
        """As it was ranked before any edit was tried."""
        return Cause(self.finding, self.inquiry.evidence(self.finding), self.inquiry.program)

    @property
    def has_bad_data(self) -> bool:
        """Whether the evidence says that some records should not be there."""
        is_stray = self.case and self.case.is_stray and len(self.inquiry.judgement.failing) <= 2
        is_odd = (is_stray and not self.is_labelled) or self.blame == "data"
        return bool(is_odd) and not self.cause.is_in_code

    @property
    def is_labelled(self) -> bool:
        """Whether `--wrong` judges, which almost any change of its outputs passes."""
        is_labelled = any(isinstance(check, Labelled) for check in self.oracles.checks)
        return is_labelled and self.finding.kind == "wrong-output" and not self.oracles.expected

    @property
    def oracles(self) -> Oracles:
        return self.inquiry.oracles if self.dataflow is self.inquiry.dataflow else Oracles(())

    @property
    def general(self) -> bool:
        """Whether a few inputs fail alone."""
        return bool(self.case and self.case.reproduced and self.failing)

    @property
    def fair(self) -> bool:
        """Whether a right job passes on so few inputs, as it may not under a test of a total."""
        is_known = self.case and self.case.passing
        return self.general and bool(is_known or self.passing or self.finding.kind == "crash")

    @functools.cached_property
    def keys(self) -> frozenset[str | None]:
        """The keys of the failing outputs."""
        examples = self.inquiry.judgement.examples
        refs = self.case.outputs.slice(0, 100) if self.case else ()
        return frozenset(self.examined | {examples[r][1].key for r in refs if r in examples})

    @property
    def examined(self) -> set[str | None]:
        """The key of the output that the finding is about."""
        failure = self.case.failure if self.case else None
        return {failure.output.key} - {None} if isinstance(failure, WrongOutput) else set()

    @property
    def _wrong_columns(self) -> list[str]:
        failure = self.case.failure if self.case else None
        return failure.output.wrong_columns if isinstance(failure, WrongOutput) else []

    @property
    def is_key_wrong(self) -> bool:
        """Whether a test finds fault only with the output's key."""
        wrong = [] if self.is_labelled else self._wrong_columns
        return bool(wrong and self.examined) and wrong == self.inquiry.judgement.columns[:1]

    @property
    def is_key_right(self) -> bool:
        """Whether the oracle finds fault only with numbers that follow the output's key."""
        if not (self.case and isinstance(failure := self.case.failure, WrongOutput)):
            return False
        numbers = {column for column, _ in failure.output.numbers}
        wrong = set(failure.output.wrong_columns)
        return bool(wrong) and wrong <= numbers - set(self.inquiry.judgement.columns[:1])

    @property
    def right_columns(self) -> list[int]:
        """The positions of the columns that the oracle finds no fault with, if it names any."""
        wrong, names = self._wrong_columns, self.inquiry.judgement.columns
        return [at for at, name in enumerate(names) if wrong and name not in wrong]

    @property
    def raiser(self) -> Site | None:
        case = self.case
        return case.sites[0] if case and case.sites and self.finding.kind == "crash" else None

    @property
    def tests(self) -> tuple[FixTest, ...]:
        return tuple(each.is_fixed for each in self.suggestions if each.is_fixed)

    @property
    def is_absent_row(self) -> bool:
        """Whether an expected row is absent. Then any edit can be judged, wherever the fault is."""
        return self.finding.kind == "missing-output" and self.inquiry.oracles.expected is not None

    @property
    def feeds_on_driver(self) -> bool:
        """Whether an earlier action's result may have reached the judged one, as in a loop."""
        actions = self.inquiry.run.record.actions
        methods = [each.call.method for each in actions if each.kind != "internal"]
        return any(method not in ("first", "take", "isEmpty") for method in methods[:-1])

    @functools.cached_property
    def failing(self) -> list[Test]:
        if not self.case:
            return []
        sets = [each for each in self.case.failing if len(each) <= 64 * TINY]
        return [Test(each, self.case.hold) for each in _spread(sets, self._affordable(SETS))]

    @functools.cached_property
    def passing(self) -> list[Test]:
        sets = self.case.passing if self.case else []
        if self.general and len(sets) < SETS and self.is_quick:
            sets = sets + self._units()
        small = [each for each in sets if len(each) <= TINY]
        return [Test(each) for each in _spread(small, self._affordable(2 * SETS))]

    @functools.cached_property
    def first(self) -> Test:
        """The cheapest test that most edits fail."""
        if self.general:
            return self.failing[0]
        known = [each.inputs for each in self.suggestions] + [
            self.case.inputs if self.case else Records()
        ]
        known += [test.inputs for test in (*self.failing[:1], *self.passing[:1])]
        few = Records().union(*(each.slice(0, 2 * TINY) for each in known))
        return Test(few | self._sample(TINY // 2))

    @functools.cached_property
    def smoke(self) -> Test | None:
        """A test of far fewer inputs than `first`, as many edits crash slowly on every record."""
        if not self.case or len((self.own or self.first).inputs) <= TINY or not self.is_quick:
            return None
        return Test(self.case.inputs.slice(0, SETS))

    @functools.cached_property
    def own(self) -> Test | None:
        """All the inputs of one output that a label can judge, if they are much the fewer."""
        case = self.case
        if not (case and self.examined) or case.failure.general or self.feeds_on_driver:
            return None
        inputs = case.lineage.inputs | self._sample(2 * TINY)
        is_worth_it = 2 * len(inputs) <= len(self.wide.inputs)
        return Test(inputs, keys=frozenset(self.examined)) if is_worth_it else None

    @functools.cached_property
    def wide(self) -> Test:
        """The largest test, which shows what else an edit changes."""
        assert self.dataflow
        everything = self.dataflow.inputs()
        partial = self.fair and all(check.general for check in self.oracles.checks)
        if len(everything) <= (WHOLE if partial else WHOLE_FOR_LABELS):
            return Test(everything - self._others(), whole=not self._others())
        if not partial and (complete := self._complete()):
            return complete
        known = (test.inputs for test in (self.first, *self.failing, *self.passing))
        return Test(self._sample(SAMPLE).union(*known) - self._others())

    @property
    def others_share(self) -> float:
        """The share of all the failures that belongs to other findings."""
        counts = [each.count for each in self.inquiry.report.findings if each.kind != "hazard"]
        return max(0.0, 1 - self.finding.count / max(sum(counts), 1))

    @property
    def is_quick(self) -> bool:
        """Whether there is a case, and its trials are local."""
        return bool(self.case and self.case.dataflow.cost.is_local)

    def note_error(self, error: BaseException) -> None:
        self.errors += 1
        self.inquiry.note_error(error, "the trial of an edit")

    def _affordable(self, trials: int) -> int:
        return max(trials * (self.case.dataflow.cost.controls if self.case else 0) // CONTROLS, 1)

    def _units(self) -> list[Records]:
        """Returns single contributions to failing outputs that pass alone."""
        case = self.case
        assert case
        pool = Pool.behind(case.dataflow, Records.of(*case.outputs.sample(TRACED)))
        units = pool.sets(1)[: 3 * SETS]
        return [unit for unit in units if case.failure.absent_from(case.dataflow.trial(unit))]

    def _others(self) -> Records:
        """Returns the bad records that other findings name."""
        cases = (each for each in self.inquiry.cases if each is not self.case and each.reproduced)
        bad = Records().union(
            *(each.culprits for each in cases if self.inquiry.blame(each.finding) == "data")
        )
        return bad - self.case.inputs if self.case and self.general else Records()

    def _sample(self, size: int) -> Records:
        """Returns about `size` inputs of each source. A small one is whole, so that joins match."""
        assert self.dataflow
        everything, found = self.dataflow.inputs(), []
        for source in map(everything.at, everything.steps):
            length = min(RUN, size // 4)
            starts = range(0, len(source), max(len(source) * length // size, length))
            found += [source.slice(start, start + length) for start in starts]
        return Records().union(*found)

    def _complete(self) -> Test | None:
        """Returns a test with all the inputs of a few outputs."""
        case, judgement = self.case, self.inquiry.judgement
        if not (case and self.dataflow and isinstance(case.failure, WrongOutput)):
            return None
        if len(case.lineage.inputs) > 4 * WHOLE_FOR_LABELS:
            return None
        inputs, keys = case.lineage.inputs, {case.failure.output.key}
        outputs = judgement.passing | {ref: each for ref, (_, each) in judgement.examples.items()}
        failing = [ref for ref in case.outputs.sample(TRACED) if ref in outputs]
        for ref in [*Records.of(*judgement.passing).sample(TRACED), *failing]:
            if len(inputs) + len(case.lineage.inputs) <= WHOLE:
                inputs |= self.dataflow.trace(Records.of(ref)).inputs
                keys.add(outputs[ref].key)
        return Test(inputs, keys=frozenset(keys))


def _spread(sets: list[Records], count: int) -> list[Records]:
    """Returns evenly spaced sets, since neighbours come from the same output."""
    count = min(count, len(sets))
    return [sets[place * len(sets) // count] for place in range(count)]


def goals(inquiry: Inquiry) -> list[RepairGoal]:
    found = {id(each): RepairGoal(inquiry, each) for each in inquiry.report.findings}
    for case in inquiry.cases:
        if goal := found.get(id(case.finding)):
            goal.case = case
    for suggestion in inquiry.suggestions:
        if goal := found.get(id(suggestion.finding)):
            goal.suggestions.append(suggestion)
    return [goal for goal in found.values() if goal.case or goal.suggestions or goal.is_absent_row]
