"""Says which kind of input makes an aggregate too high or too low, where no one input does."""

import functools
import math
import random
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from ...analyzer.breakdown.attributes import Attributes, reader
from ...analyzer.breakdown.excess import ENOUGH, Excess, excess_of
from ...analyzer.breakdown.search import FAILING, FEWEST, Condition, Contribution, Search, sample
from ...analyzer.findings import Breakdown
from ...analyzer.oracles.targets import numbers_in
from ...analyzer.oracles.verdicts import key_of
from ...analyzer.search.records import Records, Ref
from ...analyzer.verdict import Evidence
from ..dataflow.protocol import Dataflow, Lineage, Trial
from .comparison import GUESSED
from .controls import thinned
from .failures import WrongOutput
from .inquiry import Case, Inquiry

FINDINGS = 2  # that are broken down
COMPARED = 8  # passing outputs
FAILING_INPUTS, PASSING_INPUTS = 3000, 500  # up to four times as many are replayed to be sampled
SAMPLED = 400  # rows of each of those replays
LARGEST = 200_000  # inputs of an output, all of which are replayed to confirm a condition
TRIED = 6  # conditions
REPLAYED = 20_000  # records in the trials of conditions, beyond the first
NEARLY = 0.1  # a better condition is kept although another explains this much more


def break_down(inquiry: Inquiry) -> None:
    if not (dataflow := inquiry.dataflow):
        return
    sampler = _Sampler(inquiry, dataflow)
    cases = [each for each in inquiry.cases if each.finding.kind == "wrong-output"]
    with inquiry.timed("inputs"), inquiry.budget.attempt():
        for case in cases[:FINDINGS]:
            finding = case.finding
            is_guess = not (case.reproduced or case.is_stray or case.is_repeated)
            has_culprit = len(case.culprits) == 1 and not is_guess
            if not has_culprit and FEWEST < len(case.lineage.inputs) <= LARGEST:
                finding.breakdown = _breakdown(inquiry, case, sampler)
            if finding.breakdown and is_guess:  # which the breakdown shows to be wrong
                finding.notes = [each for each in finding.notes if each != GUESSED]
                inquiry.observe(finding, Evidence.SPREAD)
                finding.inputs = [replace(each, role="witness") for each in finding.inputs]
                case.culprits = Records()


def _breakdown(inquiry: Inquiry, case: Case, sampler: "_Sampler") -> Breakdown | None:
    judgement, failure = inquiry.judgement, case.failure
    assert isinstance(failure, WrongOutput)
    excess = excess_of(failure.output, list(judgement.passing.values()), inquiry.options.column)
    is_comparable = judgement.passing or judgement.judged == 1
    if not excess or not (is_comparable or excess.is_exact):
        return None
    inquiry.budget.check()
    output = next(ref for ref, (_, each) in judgement.examples.items() if each is failure.output)
    if not (rows := sampler.contributions(Records.of(output), case.lineage)):
        return None
    search = Search(rows)
    striking = search.standing_out() if is_comparable else []
    part = 1 - excess.target / excess.value if excess.value else 0
    fitting = search.holding(part) if excess.is_exact else []
    count = min(max(REPLAYED // len(case.lineage.inputs), 1), TRIED)
    conditions = list(dict.fromkeys([*striking[: count - count // 2 * bool(fitting)], *fitting]))
    if not conditions:
        return None
    inquiry.budget.check()
    chosen = {each: sampler.meeting(each, case.lineage.inputs) for each in conditions[:count]}
    values = _without(case, failure, excess, chosen)
    exact = [each for each, value in values.items() if excess.is_closed_by(value, len(fitting))]
    shares = {each: excess.share(values[each]) for each in exact or striking if each in values}
    enough = max(ENOUGH, max(shares.values(), default=0) - NEARLY)
    if not (best := next((each for each, share in shares.items() if share >= enough), None)):
        return None
    (example,) = case.dataflow.describe(chosen[best].slice(0, 1)).values()
    files = {each.url for each in case.dataflow.readings[best.source].files}
    column, path = excess.place
    return Breakdown(
        column="" if column == "value" and not path else column + _subscripts(path),
        value=_shown(excess.value),
        condition=str(best),
        source=example.source if len(files) <= 1 else "",
        share=round(shares[best], 3),
        rows=len(chosen[best]),
        of_rows=len(case.lineage.inputs.at(best.source)),
        without=_shown(values[best]),
    )


def _without(
    case: Case, failure: WrongOutput, excess: Excess, chosen: dict[Condition, Records]
) -> dict[Condition, float]:
    """Replays the output without each condition's rows.

    With them it must be as in the run. That is taken on trust for a large and exact trace.
    """
    inputs = case.lineage.inputs
    rests = {each: inputs - rows for each, rows in chosen.items() if len(rows) > 1}
    case.dataflow.foresee(rests.values(), case.lineage)
    whole = functools.cache(lambda: case.dataflow.trial(inputs, hold=case.lineage))

    def value(trial: Trial) -> float:
        outputs = list(trial.outputs.values())
        own = [each for each in outputs if key_of(each) == failure.output.key]
        own = own or outputs * (len(whole().outputs) == 1)  # its first column is no key
        return numbers_in(own[0]).get(excess.place, math.nan) if len(own) == 1 else math.nan

    is_trusted = case.lineage.exact and len(inputs) > REPLAYED
    if not is_trusted and not math.isclose(value(whole()), excess.value, rel_tol=1e-6):
        return {}
    found = {c: value(case.dataflow.trial(rest, hold=case.lineage)) for c, rest in rests.items()}
    return {each: number for each, number in found.items() if not math.isnan(number)}


class _Sampler:
    """Reads the rows that were merged into outputs, and the inputs that they were made from."""

    def __init__(self, inquiry: Inquiry, dataflow: Dataflow) -> None:
        self._passing, self._dataflow = Records.of(*inquiry.judgement.passing), dataflow
        self._readers: dict[int, Callable[[Any], Attributes]] = {}
        self._values = functools.cache(dataflow.values)

    def contributions(self, output: Records, lineage: Lineage) -> list[Contribution]:
        """Returns a sample for that output and for some passing ones, if it merges rows."""
        dataflow, others = self._dataflow, self._passing_inputs
        inputs = thinned(dataflow, output, lineage, FAILING_INPUTS, _at_random)
        dataflow.foresee([others])
        if len(own := _merged(dataflow.trial(inputs))) <= FEWEST:
            return []
        rows = [(FAILING, *each) for each in own]
        if others:
            trial = dataflow.trial(others)
            traces = [trial.origins(Records.of(ref)) for ref in list(trial.outputs)[: 4 * COMPARED]]
            for each in _merged(trial):
                owners = (at for at, trace in enumerate(traces, 1) if _within(each[0], trace))
                rows.append((next(owners, len(traces) + 1), *each))
        attributes = self._attributes(Records.of(*(ref for row in rows for ref in row[1])))
        return [
            Contribution(owner, {ref[0]: attributes[ref] for ref in refs}, numbers, count)
            for owner, refs, numbers, count in rows
        ]

    def meeting(self, condition: Condition, inputs: Records) -> Records:
        records, read = self._values(inputs.at(condition.source)), self._readers[condition.source]
        return Records.of(*(ref for ref, each in records.items() if condition.holds(read(each))))

    @functools.cached_property
    def _passing_inputs(self) -> Records:
        if not (outputs := Records.of(*self._passing.sample(COMPARED))):
            return outputs
        lineage = self._dataflow.trace(outputs)
        inputs = thinned(self._dataflow, outputs, lineage, PASSING_INPUTS, _at_random)
        return inputs if len(inputs) <= LARGEST else Records()

    def _attributes(self, inputs: Records) -> dict[Ref, Attributes]:
        found: dict[Ref, Attributes] = {}
        for step in inputs.steps:
            values = self._dataflow.values(inputs.at(step))
            if step not in self._readers:
                first = functools.partial(self._first, step)
                self._readers[step] = reader(list(values.values()), first)
            found |= {ref: self._readers[step](each) for ref, each in values.items()}
        return found

    def _first(self, step: int) -> Any:
        (value,) = self._dataflow.values(self._dataflow.inputs().at(step).slice(0, 1)).values()
        return value


def _merged(trial: Trial) -> list[tuple[list[Ref], dict[str, float], float]]:
    """Samples the largest merge. A row has its input from each source that gave it just one."""
    merged = max(trial.contributions(), key=len, default={})
    refs = list(merged)
    numbers = [{"".join(at): n for at, n in numbers_in(each).items()} for each in merged.values()]
    found = []
    for index, count in sample(numbers, SAMPLED).items():
        origins = trial.origins(Records.of(refs[index]))
        sides = (origins.at(step) for step in origins.steps)
        if inputs := [side[0] for side in sides if len(side) == 1]:
            found.append((inputs, numbers[index], count))
    return found


def _within(refs: Sequence[Ref], records: Records) -> bool:
    return all(ref in records for ref in refs)


def _at_random(records: Records, count: int) -> list[Ref]:
    """Evenly spaced records could keep step with a pattern in the input."""
    ranks = random.Random(0).sample(range(len(records)), min(count, len(records)))
    return [records[rank] for rank in ranks]


def _subscripts(path: str) -> str:
    return "".join(f"[{each}]" if each.isdigit() else f".{each}" for each in path.split("/")[1:])


def _shown(number: float) -> str:
    return f"{number:.0f}" if number.is_integer() else f"{number:.12g}"
