"""Makes a case of one failing output or crashed record: the inputs that are to blame for it."""

import dataclasses
import math
from collections.abc import Iterable

from ...analyzer.display import cut, show
from ...analyzer.findings import Finding, StepValue
from ...analyzer.oracles.expected import Expected
from ...analyzer.search.ddmin import MANY
from ...analyzer.search.records import Records, Ref
from ..dataflow.joins import repeats_behind
from ..dataflow.protocol import Dataflow, Lineage, Trial
from .actions import judged_action
from .failures import Failure, WrongOutput
from .inquiry import Case, Inquiry
from .sift import SMALL, Sifter

RANKED = 5  # inputs listed by influence
LEFT_OUT = 64  # inputs whose removal is tried against the expected value
REPLAYED = 60_000  # records, in all of those trials
PATHS = 8  # inputs whose value at each step is shown
_RANKED = "The inputs are ranked by their influence"
BY_INFLUENCE = f"{_RANKED}: a label or an expected value cannot judge part of the input."
REPEATED = "A join meets a key twice among keys that are otherwise unique."
GIVEN_THE_DRIVER = (
    "These inputs fail given what the driver took from earlier actions or rounds. "
    "The whole script may not fail on them alone."
)


def isolate(
    inquiry: Inquiry,
    dataflow: Dataflow,
    failure: Failure,
    start: Records,
    lineage: Lineage,
    finding: Finding,
    overlap: Records | None = None,
) -> Case:
    sifter = Sifter(dataflow, failure, inquiry.budget, inquiry.options.without)
    case = Case(finding, dataflow, failure, lineage, Records(), reproduced=False, start=start)
    if failure.general:
        sifter.sift(start, lineage, overlap)
    if sifter.search.best is not None:
        case.inputs, case.wider, case.failure = sifter.search.best, sifter.first, sifter.failure
        case.reproduced, case.hold, case.failing = True, sifter.hold, [case.inputs]
        finding.minimal = sifter.search.minimal
        case.culprits = case.inputs if finding.minimal else Records()
        if len(case.inputs) > MANY:
            ranked = sifter.rank(case.inputs, dataflow.trace(case.inputs))
            case.ranking = places(ref for ref in ranked if ref in case.inputs)
    else:
        _rank(inquiry, case, sifter, start)
    sizes = [len(lineage.inputs | case.inputs), *sifter.narrowing, *sifter.search.narrowing]
    finding.narrowing = sorted({size for size in sizes if size <= sizes[0]}, reverse=True)
    finding.traced, finding.exact, finding.trials = sizes[0], lineage.exact, sifter.trials
    case.is_given_the_driver = case.reproduced and _is_last_round(inquiry, case)
    finding.notes += _caveats(inquiry, case, sifter)
    return case


def list_inputs(case: Case) -> None:
    """Writes the case's inputs into its finding."""
    listed = case.inputs
    if len(listed) > MANY:
        listed = Records.of(*case.ranking) or listed.slice(0, RANKED)
    refs = [*case.culprits, *(listed - case.culprits)]
    if case.ranking:
        refs.sort(key=lambda ref: (ref not in case.culprits, case.ranking.get(ref, math.inf)))
    described = case.dataflow.describe(Records.of(*refs))
    shown = case.inputs if len(case.inputs) <= SMALL else Records.of(*refs[:PATHS])
    if not case.failure.general and len(case.lineage.inputs) <= SMALL:
        shown |= case.lineage.inputs  # so that the totals on a path are the run's own
    trial = case.dataflow.trial(shown, hold=case.hold) if refs else None
    inputs = [
        dataclasses.replace(
            described[ref],
            text=cut(described[ref].text, 10_000),
            role="culprit" if ref in case.culprits else "witness",
            path=_path(case, trial, ref) if trial and index < PATHS else [],
        )
        for index, ref in enumerate(refs)
    ]
    case.finding.inputs = inputs
    if len(case.inputs) > MANY:
        case.finding.notes.append(f"{len(refs)} of {len(case.inputs):,} failing inputs are listed.")


def _path(case: Case, trial: Trial, ref: Ref) -> list[StepValue]:
    """Returns the input's path in the trial, with the run's output where the trial has another."""
    path, failure = trial.path(ref), case.failure
    values = [each for each in path if each.outcome == "value"]
    is_compared = values and path[-1].outcome in ("value", "kept")
    if is_compared and isinstance(failure, WrongOutput):
        is_same = failure.output.text in map(show, trial.outputs.values())
        values[-1].in_run = None if is_same else failure.output.text
    return path


def _rank(inquiry: Inquiry, case: Case, sifter: Sifter, start: Records) -> None:
    """Where nothing can be minimised, lists the inputs that sway the output most."""
    ranked = sifter.rank(start, case.lineage)
    first: list[Ref] = []
    stray = None
    with inquiry.budget.attempt():
        repeated, multiplied = _duplicates(inquiry, case)
        # Where either of two would do, the one that repeats the other is the stray.
        if stray := _stray(inquiry, case, sifter, [*reversed(list(repeated)), *ranked]):
            first, case.is_stray = [stray], True
            case.finding.notes.append("Without the first input, the output is as expected.")
        if repeated and (stray is None or stray in repeated):
            first += repeated
            ranked = [*multiplied, *ranked]
            case.is_repeated = True
            case.finding.notes.append(REPEATED)
    case.ranking = places([*first, *ranked, *case.lineage.inputs.slice(0, RANKED)])
    case.inputs = Records.of(*case.ranking)
    case.culprits = Records.of(stray) if stray else Records.of(*first) & case.inputs


def places(refs: Iterable[Ref]) -> dict[Ref, int]:
    return {ref: place for place, ref in enumerate(list(dict.fromkeys(refs))[:RANKED])}


def _stray(inquiry: Inquiry, case: Case, sifter: Sifter, ranked: list[Ref]) -> Ref | None:
    """Returns the input without which the output equals its row of the expected file."""
    failure, inputs = case.failure, case.lineage.inputs
    if not (isinstance(failure, WrongOutput) and isinstance(failure.check, Expected)):
        return None
    if failure.output.row is None or len(inputs) < 2:
        return None
    sources = sorted(map(inputs.at, inputs.steps), key=len)
    likeliest = [ref for ref in ranked if ref in inputs][:RANKED]
    candidates = [*likeliest, *(r for each in sources if len(each) <= LEFT_OUT for r in each)]
    affordable = min(2 * case.dataflow.cost.controls, REPLAYED // len(inputs))
    candidates = list(dict.fromkeys(candidates))[:affordable]
    case.dataflow.foresee((inputs - Records.of(ref) for ref in candidates), case.lineage)
    for ref in candidates:
        inquiry.budget.check()
        sifter.trials += 1
        trial = case.dataflow.trial(inputs - Records.of(ref), hold=case.lineage)
        if failure.output.row in map(failure.check.find, failure.counterparts(trial).values()):
            return ref
    return None


def _duplicates(inquiry: Inquiry, case: Case) -> tuple[Records, Records]:
    """Returns the repeats of the first duplicate key in the trace, and inputs that meet them."""
    if len(case.lineage.inputs) > REPLAYED:
        return Records(), Records()
    inquiry.budget.check()
    first = next(repeats_behind(case.dataflow, case.lineage.inputs), None)
    return (first.repeated, first.multiplied) if first else (Records(), Records())


def _is_last_round(inquiry: Inquiry, case: Case) -> bool:
    """Returns whether the judged action ran before, so that its results may be fed back."""
    record = inquiry.run.record
    judged = judged_action(record, inquiry.options.at)
    if not judged or case.dataflow is not inquiry.dataflow:
        return False
    calls = (each.call for each in record.actions if each.kind != "internal")
    return sum(dataclasses.replace(call, id=judged.call.id) == judged.call for call in calls) > 1


def _caveats(inquiry: Inquiry, case: Case, sifter: Sifter) -> list[str]:
    if not case.lineage.inputs:
        return ["It descends from no input record."]
    if not case.failure.general and case.finding.kind == "crash":
        return ["A save or a foreach is never repeated, so these inputs are traced but untried."]
    if not case.failure.general:
        return [BY_INFLUENCE]
    notes = []
    if case.hold:
        notes.append(
            "These inputs also feed other keys, and fail only with those left out of each shuffle."
        )
    if case.is_given_the_driver:
        notes.append(GIVEN_THE_DRIVER)
    if inquiry.budget.spent and not case.finding.minimal:
        notes.append(f"The search stopped early because {inquiry.budget.reason}.")
    elif not case.reproduced and sifter.too_large:
        notes.append(f"{_RANKED}: no part of the trace that is small enough to replay fails alone.")
    elif not case.reproduced:
        notes.append(
            f"{_RANKED}: a replay did not fail as the run did. A function may depend on chance, "
            "the clock or something outside the job."
        )
    elif not case.finding.minimal:
        notes.append("The failure builds up over many records, and no few of them are to blame.")
    return notes
