"""Explains the failing outputs, with one finding for each cause."""

import dataclasses
import functools
import math
from collections import Counter
from dataclasses import dataclass, field

from ...analyzer.findings import Finding, Spread
from ...analyzer.oracles.checks import Check
from ...analyzer.search.records import Records, Ref
from ..dataflow.protocol import Dataflow, Lineage
from ..dataflow.recorded import cause_of, own_crashes
from .causes import Cause, evidence_of, same_cause
from .comparison import Comparison
from .failures import WrongOutput
from .inquiry import Case, Inquiry
from .isolate import isolate, list_inputs

EXAMINED = 24  # failing outputs
MOST_TRACED = 500_000  # inputs of those outputs, once the fewest have been taken
FEWEST_EXAMINED = 3
UNMARKED_EXAMINED = 8  # if nothing marks the first cause
FEW_INPUTS = 4  # a failure that needs more takes many trials to minimise
FURTHER = 5  # culprits named beside those of the example
SHOWN = 10  # outputs in a finding
SECOND_LOOKS = 3  # at an output that still fails without its culprits
SMALL_TRACE = 5000


def explain_outputs(inquiry: Inquiry) -> None:
    if inquiry.dataflow and inquiry.judgement.failing:
        _Explanation(inquiry, inquiry.dataflow).run()


@dataclass
class _Explanation:
    inquiry: Inquiry
    dataflow: Dataflow
    causes: list[Cause] = field(default_factory=list)
    traces: dict[Ref, Lineage] = field(default_factory=dict)  # of some failing outputs

    def run(self) -> None:
        inquiry = self.inquiry
        with inquiry.timed("inputs"):
            traces = self.traces = self._trace_examples()
        with inquiry.budget.attempt():
            for index, (ref, lineage) in enumerate(traces.items()):
                if index and (inquiry.budget.spent or index >= self._worth_examining()):
                    break
                if not any(ref in cause.case.outputs for cause in self.causes):
                    self._explain(ref, lineage, _overlap(lineage, traces))
        if not self.causes:
            raise KeyboardInterrupt  # it came before there was anything to show
        self._count()
        self.causes.sort(key=lambda cause: -cause.case.finding.count)
        for cause in self.causes:
            self._conclude(cause)

    def _worth_examining(self) -> int:
        """Returns how many outputs are worth examining, given the causes so far."""
        first = self.causes[0]
        if len(self.causes) > 1 or first.odd or first.marks.exclusive:
            return EXAMINED
        # No path or odd record marks it, so others would be hard to tell from it.
        is_quick = first.case.finding.minimal and len(first.case.inputs) <= FEW_INPUTS
        if is_quick or (first.case.culprits and self._few_fail()):
            return UNMARKED_EXAMINED
        return 2 if first.case.failure.general else FEWEST_EXAMINED

    def _few_fail(self) -> bool:
        judgement = self.inquiry.judgement
        return 2 * len(judgement.failing) <= judgement.judged

    @functools.cached_property
    def comparison(self) -> Comparison:
        return Comparison(self.inquiry, self.dataflow)

    def _trace_examples(self) -> dict[Ref, Lineage]:
        """Traces some failing outputs. The smallest trace is first, as it is quickest to search."""
        traces: dict[Ref, Lineage] = {}
        refs = self._varied()[: min(EXAMINED, max(self.dataflow.cost.controls // 2, 1))]
        self.dataflow.foresee_traces(Records.of(*refs, *self.inquiry.judgement.controls))
        self.dataflow.foresee_traces(Records.of(*refs))  # in case all those were too many
        for ref in refs:
            traced = sum(len(lineage.inputs) for lineage in traces.values())
            if len(traces) < FEWEST_EXAMINED or traced < MOST_TRACED:
                traces[ref] = self.dataflow.trace(Records.of(ref))
        return dict(sorted(traces.items(), key=lambda item: len(item[1].inputs)))

    def _varied(self) -> list[Ref]:
        """Returns the failing examples, the least alike first, as they may differ in cause."""
        kinds: dict[tuple[Check, str], list[tuple[float, Ref]]] = {}
        for ref, (check, output) in self.inquiry.judgement.examples.items():
            finite = output.number is not None and math.isfinite(output.number)
            kind = check, "" if finite else str(output.number)
            kinds.setdefault(kind, []).append(((output.number or 0) if finite else 0, ref))
        turns = {
            ref: (_bisection_turn(place, len(members)), place)
            for members in kinds.values()
            for place, (_, ref) in enumerate(sorted(members))
        }
        return sorted(turns, key=turns.__getitem__)

    def _explain(self, ref: Ref, lineage: Lineage, overlap: Records) -> None:
        check, output = self.inquiry.judgement.examples[ref]
        known = frozenset(map(cause_of, own_crashes(self.inquiry.run.record)))
        failure, start = WrongOutput(check, output, known), Records.of(ref)
        for _ in range(1 + SECOND_LOOKS):
            finding = Finding("wrong-output", f"{output.text} {output.complaint}")
            finding.cause = f"an output fails {check.words}"
            with self.inquiry.timed("inputs"):
                case = isolate(
                    self.inquiry, self.dataflow, failure, start, lineage, finding, overlap
                )
            case.outputs = start
            if not self._file(case, start):
                return
            lineage = dataclasses.replace(lineage, inputs=lineage.inputs - case.culprits)
            if not self._still_fails(case, lineage):
                return

    def _file(self, case: Case, start: Records) -> bool:
        """Returns whether the case has a cause that was not yet known."""
        cause = self.comparison.examine(case, start, self.causes)
        failing = self.inquiry.judgement.failing
        if case.reproduced and case.culprits and len(failing) > 1:
            with self.inquiry.timed("inputs"):
                case.outputs |= self._fed_by_culprits(case)
        few = len(failing) <= SHOWN
        alike = (e for e in self.causes if same_cause(e, cause, few and e.output != cause.output))
        earlier = next(alike, None)
        if earlier:
            earlier.absorb(cause)
        else:
            self.causes.append(cause)
        return not earlier

    def _fed_by_culprits(self, case: Case) -> Records:
        failing, exact = (
            self.inquiry.judgement.failing,
            {r: e for r, e in self.traces.items() if e.exact},
        )
        if len(exact) == len(failing):  # which spares following them forward
            return Records.of(*(ref for ref, each in exact.items() if each.inputs & case.culprits))
        return self.dataflow.affected(case.culprits) & failing if case.lineage.exact else Records()

    def _still_fails(self, case: Case, rest: Lineage) -> bool:
        """Returns whether the output fails without the culprits too, and so has another cause."""
        if not (case.finding.minimal and case.culprits and 0 < len(rest.inputs) <= SMALL_TRACE):
            return False
        return case.failure.shown_by(self.dataflow.trial(rest.inputs, hold=case.hold))

    def _count(self) -> None:
        """An output that was not examined goes to the cause of the most similar one that was."""
        judgement = self.inquiry.judgement
        rest = judgement.failing - Records().union(*(cause.case.outputs for cause in self.causes))
        examples = [ref for ref in judgement.examples if ref in rest]
        votes = Counter(map(self._most_similar, examples[:: len(examples) // 200 + 1]))
        votes = votes or Counter([0])
        shares = [len(rest) * votes[index] // votes.total() for index in range(len(self.causes))]
        shares[votes.most_common(1)[0][0]] += len(rest) - sum(shares)
        for cause, share in zip(self.causes, shares, strict=True):
            finding, seen = cause.case.finding, len(cause.case.outputs)
            finding.count = seen + share
            if share:
                finding.notes.append(
                    f"{seen:,} of these outputs {'were' if seen > 1 else 'was'} examined; "
                    f"the other {share:,} {'fail' if share > 1 else 'fails'} alike."
                )

    def _most_similar(self, ref: Ref) -> int:
        examples = self.inquiry.judgement.examples
        check, output = examples[ref]

        def distance(other: Ref) -> tuple[bool, float]:
            other_check, number = examples[other][0], examples[other][1].number
            if number is None or output.number is None or str(number) == str(output.number):
                return other_check is not check, 0 if str(number) == str(
                    output.number
                ) else math.inf
            gap = abs(number - output.number)
            return other_check is not check, math.inf if math.isnan(gap) else gap

        distances = [
            min(
                distance(other)
                for other in [cause.output, *cause.case.outputs.sample(EXAMINED)]
                if other in examples
            )
            for cause in self.causes
        ]
        return distances.index(min(distances))

    def _conclude(self, cause: Cause) -> None:
        case, judgement = cause.case, self.inquiry.judgement
        finding = case.finding
        with self.inquiry.timed("inputs"):
            list_inputs(case)
        everything_fails = len(judgement.failing) == judgement.judged > 2
        self.inquiry.observe(finding, evidence_of(cause, everything_fails))
        if self.inquiry.blame(finding) == "data" and not case.reproduced:
            case.failing = [case.culprits]  # among its whole trace, an odd value would go unseen
        self.comparison.rank(case)
        refs = dict.fromkeys([cause.output, *case.outputs.slice(0, 1000)])
        outputs = [judgement.examples[ref][1] for ref in refs if ref in judgement.examples]
        finding.outputs = [output.text for output in outputs[:SHOWN]]
        failing = _finite([output.number for output in outputs])
        others = _finite([output.number for output in judgement.passing.values()])
        if failing and others:
            finding.spread = Spread("outputs", failing[:200], others[:: len(others) // 500 + 1])
        further = (cause.further - case.inputs).slice(0, FURTHER)
        if further and (cause.odd or cause.marks.exclusive):
            places = _places(self.dataflow, further)
            finding.notes.append(f"Other inputs with this cause include {places}.")
        self.inquiry.add(case)


def _places(dataflow: Dataflow, inputs: Records) -> str:
    lines: dict[str, list[str]] = {}
    for each in dataflow.describe(inputs).values():
        lines.setdefault(each.source, []).append(str(each.line))
    return " and ".join(f"{source}:{', '.join(numbers)}" for source, numbers in lines.items())


def _overlap(lineage: Lineage, traces: dict[Ref, Lineage]) -> Records:
    """Returns the inputs that a trace shares with as many other traces as possible."""
    shared = lineage.inputs
    for other in traces.values():
        shared = (shared & other.inputs) or shared
    return Records() if shared == lineage.inputs else shared


def _bisection_turn(place: int, size: int) -> int:
    """The ends come first, then the middle, then the quarters, and so on."""
    if place in (0, size - 1):
        return 0
    return size.bit_length() - (place & -place).bit_length() + 1


def _finite(numbers: list[float | None]) -> list[float]:
    return [number for number in numbers if number is not None and math.isfinite(number)]
