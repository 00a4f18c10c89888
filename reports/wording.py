"""The sentences that every format shares. They may quote users' text, unescaped."""

import itertools
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import asdict

from ..analyzer.errors import HOW_TO_REPORT, OUR_ERROR
from ..analyzer.findings import (
    Breakdown,
    Comparison,
    DerivedValue,
    Event,
    Finding,
    Flow,
    Frame,
    Input,
    Operation,
    Question,
    Repair,
    Report,
    StepSummary,
    StepValue,
)
from ..analyzer.ranking import confidence
from ..analyzer.weights import THRESHOLD
from .text import brief, counted

PROSE = 1000  # the longest sentence shown, in characters
REDACTED = "Redacted: records, values and the notes that may quote them are left out."
UNCERTAIN = "The evidence does not single out one operation. It could be:"
EQUALS = 3  # operations listed then
_BLAME = {
    "code": "The fault is in the code.",
    "data": "The fault is in the data, or the code does not allow for such data.",
    "undecided": "",
}


def kind(finding: Finding) -> str:
    return finding.kind.replace("-", " ")


def extent(finding: Finding, report: Report) -> str:
    """Returns how much one cause explains, such as "2 of 24 outputs"."""
    if finding.kind == "wrong-output" and report.judged:
        return f"{finding.count:,} of {counted(report.judged, 'output')}"
    if not finding.count or (finding.kind == "hazard" and finding.count == 1):
        return ""
    return counted(finding.count, "output" if finding.kind.endswith("output") else "record")


def blame(finding: Finding) -> str:
    return _BLAME[finding.blame]


def clear_heading(report: Report) -> str:
    """Returns the heading of a report with no findings. Unjudged outputs are not called right."""
    if report.unchecked:
        return "could not tell"
    return "no finding" if report.judged is None or report.unjudged else "nothing wrong"


def all_clear(report: Report) -> str:
    """Returns what was checked, for a report with no findings."""
    if not report.checks:
        return "no output was judged" if report.judged is None else "the job gave no finding"
    test = f"the test ({'; '.join(report.checks)})"
    if report.unchecked:  # some outputs may have failed, with no cause found
        return f"{test} led to no finding, but not everything could be checked"
    outputs = "no output" if report.judged is None else f"0 of {counted(report.judged, 'output')}"
    return f"{outputs} failed {test}"


def gist(report: Report) -> str:
    """Returns what a diagnosis checked and what came of it, to tell it from the run's others."""
    result = counted(len(report.findings), "finding") if report.findings else clear_heading(report)
    return f"{brief('; '.join(report.checks), 80) or 'no test'} ({result})"


def search(finding: Finding) -> str:
    """Returns how the inputs were found, such as "1 of 5,120 traced records, in 14 trials"."""
    is_needed = finding.minimal and len(finding.inputs) > 1
    is_narrowed = finding.traced > len(finding.inputs) > 0
    # Of the records that a step lost only some are traced, and the summary counts them all.
    if finding.kind == "missing-output" or not (is_narrowed or (is_needed and finding.traced)):
        return ""
    words = f"{len(finding.inputs):,} of {counted(finding.traced, 'traced record')}"
    if finding.trials:
        words += f", in {counted(finding.trials, 'trial')}"
    if is_needed:
        words += "; the failure needs every one"
    return words


def caveats(finding: Finding) -> list[str]:
    """Returns what the reader must know before trusting the finding, then its notes."""
    said = []
    if not finding.exact:
        said.append("Coarse trace: a step on the way does not say which record made which.")
    # Records that each crash by themselves are examples, not a set that could be smaller.
    together = finding.kind == "crash" and len(finding.inputs) > finding.count
    if finding.inputs and not finding.minimal and (together or finding.kind == "wrong-output"):
        said.append("Not minimal: it was not shown that the failure needs every input listed.")
    return said + finding.notes


def remarks(report: Report, with_changes: bool = True) -> list[str]:
    """Returns the report's notes. What could not be checked comes first, as a long list is cut."""
    unchecked = [f"Not checked: {each}" for each in report.unchecked]
    if any(each.startswith(OUR_ERROR) for each in report.unchecked):
        unchecked.append(HOW_TO_REPORT)
    if report.unjudged:
        actions = ", ".join(
            filter(None, [*report.unjudged[:5], rest(report.unjudged, 5, "action")])
        )
        unchecked.append(
            f"Not judged, as the checks are not meant for their outputs: {actions}. "
            "--at LINE judges one of them."
        )
    changed = list(changes(report.comparison)) if report.comparison and with_changes else []
    return [*unchecked, *[REDACTED] * report.redacted, *changed, *report.notes]


def compared(found: Comparison, columns: str = "") -> str:
    by_key = f", matched by {', '.join(found.key)}" if found.key else ""
    return (
        f"Of the {counted(found.rows, 'row')} of {found.against}{by_key}, {found.changed:,} "
        f"changed{f' ({columns})' * bool(columns)} and {found.removed:,} went. "
        f"New rows: {found.added:,}."
    )


def changes(found: Comparison) -> Iterator[str]:
    """Yields how many rows and columns differ, and then an example for each column."""
    yield compared(found, ", ".join(f"{name} in {n:,}" for name, n in found.columns.items()))
    firsts = {(each.column, bool(each.then), bool(each.now)): each for each in found.changes[::-1]}
    said = (
        f"{e.key}: {e.column} {e.then} is now {e.now}"
        if e.column
        else f"{'new' if e.now else 'gone'}: {e.now or e.then}"
        for e in reversed(firsts.values())
    )
    yield from filter(None, ["; ".join(itertools.islice(said, EQUALS))])


def asking(question: Question) -> str:
    if question.chosen is not None:
        return f"You answered that {brief(question.answers[question.chosen].value, 200)} is right."
    if question.answers[1:]:
        return "Edits that all pass the test disagree on this output. Which is right, if any?"
    return "This edit ends the failure, which may be luck. Is what it gives right?"


def counting(flow: Flow) -> str:
    """Says what the numbers in a drawing of the steps are."""
    if all(step.records is None for step in flow.steps):
        return "No step was counted; for DataFrames, bigdebug trace --counts does that."
    sample = " They are of a replay on part of the input, and not the run's."
    return "Each edge has the rows that go in, and each step those that come out." + (
        "" if flow.is_whole else sample
    )


def marks(step: StepSummary) -> list[str]:
    """Returns sentences on the rows that multiply, vanish or turn null at a step."""
    nulls = sorted(step.nulls, key=step.nulls.__getitem__, reverse=True)
    listed = ", ".join(f"{name} in {counted(step.nulls[name], 'row')}" for name in nulls[:EQUALS])
    said = [
        (step.extra, f"Rows multiply: {step.extra:,} more."),
        (step.lost, f"Rows vanish: {step.lost:,}."),
        (nulls, f"Turns null: {listed} {rest(nulls, EQUALS, 'column')}".rstrip() + "."),
    ]
    return [text for happens, text in said if happens]


def verdict(repair: Repair) -> str:
    return "verified" if repair.verified else "unverified"


def effect(repair: Repair) -> str:
    if repair.effect:
        return repair.effect
    if repair.verified:
        return "the repaired job passes on the whole input"
    return "not shown to pass on the whole input"


def place(at: Operation | Frame) -> str:
    inside = f", in {at.function}" if at.function else ""
    return f"{at.file}:{at.line}{inside}"


def likelihood(operation: Operation) -> str:
    """Returns the probability that it is the cause, such as "82% likely", or else its score."""
    if operation.probability is None:
        return f"score {operation.score:.2f}"
    return f"{_percent(operation.probability)} likely"


def first_likelihood(finding: Finding) -> str:
    """Adds that of its line, where it takes the line's other operations to make it the cause."""
    first = finding.operations[0]
    if finding.blame == "data":  # so the operation may well be right
        return "it meets the odd input"
    if first.probability is None or first.probability >= THRESHOLD:
        return likelihood(first)
    return f"{likelihood(first)}; this line {_percent(confidence(finding.operations))}"


def _percent(probability: float) -> str:
    return f"{min(max(probability, 0.01), 0.99):.0%}"


def origin(value: DerivedValue) -> str:
    """Returns the place of the code that computed the value, or of the input that holds it."""
    return f"{value.file}:{value.line}" if value.file and value.line else value.file


def annotation(value: DerivedValue) -> str:
    """Returns what happened to a derived value, and counts its sources that are not listed."""
    unlisted = f"{value.left_out:,} more not listed" if value.left_out else ""
    return "; ".join(filter(None, [value.remark, unlisted]))


def behind(event: Event) -> str:
    wrong = f"{event.failing:,} of {counted(event.of_failing, 'wrong output')}"
    return f"behind {wrong} and {event.passing:,} of {counted(event.of_passing, 'other')}"


def share(breakdown: Breakdown) -> str:
    rows = f"{breakdown.rows:,} of its {counted(breakdown.of_rows, 'row')}"
    within = f" from {breakdown.source}" if breakdown.source else ""
    return f"{breakdown.share:.0%} of it is {breakdown.condition} ({rows}{within})"


def without(breakdown: Breakdown) -> str:
    name = breakdown.column or "the value"
    return f"without those rows, {name} is {breakdown.without} and not {breakdown.value}"


def outcome(step: StepValue) -> str:
    if step.in_run is not None:
        return f"in a replay {step.value}, but the run gave {step.in_run}"
    if step.outcome == "value":
        return step.value
    return f"raised {step.value}".rstrip() if step.outcome == "raised" else step.outcome


def culprits_first(finding: Finding) -> list[Input]:
    """Sorts the inputs, culprits first. Files alternate, so that a long one hides no other."""
    turns: dict[tuple[str, str], Iterator[int]] = defaultdict(itertools.count)
    return sorted(
        finding.inputs,
        key=lambda record: (record.role != "culprit", next(turns[record.role, record.source])),
    )


def followed(records: list[Input]) -> list[Input]:
    """Returns the records whose value at each step is shown: the culprits, or else the first."""
    return [e for at, e in enumerate(records) if e.path and (e.role == "culprit" or at == 0)]


def rest(items: Sequence[object], shown: int, noun: str) -> str:
    """Counts what is left out, or is empty if nothing is."""
    return f"and {counted(len(items) - shown, 'more ' + noun)}" if len(items) > shown else ""


def outputs_left(finding: Finding, shown: int) -> str:
    return rest(range(finding.count), min(shown, len(finding.outputs)), "output")


def duration(seconds: float) -> str:
    return f"{round(seconds * 1000, 2):.3g} ms" if seconds < 0.1 else f"{seconds:,.2f} s"


def phases(report: Report) -> dict[str, float]:
    return {name: seconds for name, seconds in asdict(report.seconds).items() if seconds > 0}
