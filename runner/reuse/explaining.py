"""Says what a run took from earlier ones, and why the rest had to run."""

import difflib
import os
import re
from collections.abc import Iterable, Iterator, Sequence

from ...analyzer.reuse.outline import Outline, OutlineStep
from ...analyzer.reuse.pushing import KEY, VALUE, Late
from ...analyzer.reuse.terms import plain
from ...analyzer.steps import Call, Given, Text
from ..store.record import Decision, RunRecord
from .catalogue import EarlierRun

MOST_LISTED = 3


def summary(
    record: RunRecord, outline: Outline, earlier: Sequence[EarlierRun], others: Iterable[str]
) -> Iterator[str]:
    """Yields the notes on reuse. `others` are reasons for running that the plans do not show."""
    reasons = list(others)
    if used := [decision for decision in record.reuse if decision.tasks]:
        fed = {feed for each in used for feed in _feeds_of(record, each)}
        latest = [decision for decision in used if decision.stage not in fed]
        yield f"Reused {_listed(_what(record, decision) for decision in reversed(latest))}."
    if used or any(run.catalogue.script == record.script for run in earlier):
        refused = [_refusal(record, each) for each in record.reuse if each.why and not each.tasks]
        reasons += [*_changes(record, outline, earlier), *refused[:1]]
    if reasons:
        yield f"{'Ran the rest' if used else 'Reused nothing'}: {_listed(reasons)}."


def explanation(record: RunRecord) -> Iterator[str]:
    """Yields the lines of `--explain`: both plans, the rules and the estimates of each decision."""
    for decision in record.reuse:
        yield f"{'reused' if decision.tasks else 'not reused'}: {_what(record, decision)}"
        plans = {"old plan": decision.before, "new plan": decision.after}
        if decision.before == decision.after:
            plans = {"plan": decision.after}
        details = {
            "the rest" if decision.tasks else "why not": decision.why,
            **{title: " -> ".join(plan) for title, plan in plans.items()},
            "edit": decision.edit,
            "estimate": _estimate(decision),
        }
        yield from (f"  {title:<10}{text}" for title, text in details.items() if text)
    if not record.reuse:
        yield "Nothing was reused: no earlier result fits this run, or an option turned reuse off."


def plans_in_words(
    old: Sequence[OutlineStep], new: Sequence[OutlineStep]
) -> tuple[list[str], list[str]]:
    """Returns the calls of each plan, with those that the other lacks in brackets."""
    before, after = _calls(old), _calls(new)
    matcher = difflib.SequenceMatcher(None, [*before.values()], [*after.values()], autojunk=False)
    same = [(a + at, b + at) for a, b, size in matcher.get_matching_blocks() for at in range(size)]
    return _marked(before, {a for a, _ in same}), _marked(after, {b for _, b in same})


def edit_in_words(late: Late, steps: Iterable[OutlineStep]) -> str:
    """Describes a late edit, with the script's names for the values that it reads."""
    names = {
        name: variable or f"<{place(known.call)}>"
        for known in steps
        for name, variable in known.facts.variables.items()
    }
    conditions = " and ".join(f"({e.term})" for e in late.events if e.kind == "keep")
    clauses = [f"keep it if {_readable(conditions, names)}"] if conditions else []
    if late.record not in ("x", f"({KEY}, {VALUE})"):
        clauses.append(f"turn it into {_readable(late.record, names)}")
    return f"for each stored record x, {', and '.join(clauses)}" if clauses else ""


def place(call: Call) -> str:
    return f"{call.method} at {os.path.basename(call.file)}:{call.line}"


def _what(record: RunRecord, decision: Decision) -> str:
    step = record.steps[decision.step]
    tasks = record.steps[record.stages[decision.stage].root].partitions
    part = f"{decision.tasks} of {tasks} partitions of " if 0 < decision.tasks < tasks else ""
    what = f"the shuffle for {place(step.call)}" if step.operator == "Route" else place(step.call)
    how = {"same": "", "late": " with the edit applied last", "delta": " as a delta"}[decision.kind]
    rules = f" ({', '.join(decision.rules)})" if decision.rules else ""
    return f"{part}{what} from run {decision.run}{how}{rules}"


def _refusal(record: RunRecord, decision: Decision) -> str:
    return f"the stored {place(record.steps[decision.step].call)} cannot serve, as {decision.why}"


def _estimate(decision: Decision) -> str:
    bound = "at most " * (decision.kind == "delta")
    times = {way: _duration(seconds) for way, seconds in decision.estimates.items()}
    reuse = f"{bound}{times['reuse']} to reuse, against " if "reuse" in times else "saves "
    return f"{reuse}{times['recompute']} of tasks"


def _duration(seconds: float) -> str:
    return f"{round(seconds * 1000, 2):.3g} ms" if seconds < 0.9 else f"{seconds:.1f} s"


def _calls(steps: Sequence[OutlineStep]) -> dict[Call, tuple[str, ...]]:
    """Maps each call to the fingerprints of its steps."""
    calls: dict[Call, tuple[str, ...]] = {}
    for known in steps:
        calls[known.call] = (*calls.get(known.call, ()), known.own)
    return calls


def _marked(calls: Iterable[Call], same: set[int]) -> list[str]:
    return [place(call) if at in same else f"[{place(call)}]" for at, call in enumerate(calls)]


def _readable(term: str, names: dict[str, str]) -> str:
    return re.sub(r"\w+", lambda word: names.get(word[0], word[0]), plain(term))


def _feeds_of(record: RunRecord, decision: Decision) -> Iterable[int]:
    return record.stages[decision.stage].feeds.values()


def _changes(record: RunRecord, outline: Outline, earlier: Sequence[EarlierRun]) -> Iterator[str]:
    """Yields the first steps that no earlier run had, unless an edit there was applied last."""
    outlines = [run.catalogue.outline for run in earlier]
    seen = {each[step].deep for each in outlines for step in each.graph} - {None}
    served = {
        known.id
        for decision in record.reuse
        if decision.tasks and decision.kind == "late"
        for known in outline.upto(decision.step)
    }
    for known in map(outline.__getitem__, outline.graph):
        parents = [outline[parent].deep for parent in known.parents]
        first = all(parents) if known.facts.doubt else seen.issuperset(parents)
        if first and known.deep not in seen and known.id not in served:
            yield f"{place(known.call)} {known.facts.doubt or _change(known)}"


def _change(known: OutlineStep) -> str:
    is_source = isinstance(known.operator, Text | Given)
    return "has new or changed input" if is_source else "is new or changed"


def _listed(items: Iterable[str]) -> str:
    distinct = list(dict.fromkeys(items))
    rest = [f"and {len(distinct) - MOST_LISTED} more"] * (len(distinct) > MOST_LISTED)
    return "; ".join(distinct[:MOST_LISTED] + rest)
