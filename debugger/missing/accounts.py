"""Puts what became of the inputs of some missing outputs into words."""

from typing import NamedTuple

from ...analyzer.display import show
from ...analyzer.oracles.wanted import Wanted
from ...analyzer.verdict import Evidence
from ...rewriter.code import place
from ...rewriter.program import Program
from ..dataflow.drops import Drop, EmptyStep

UNTRIED = "No replay could make the output from these inputs, so this rests on their text alone."


class Account(NamedTuple):
    what: str  # follows the missing output in a sentence, such as "filter at job.py:7 dropped..."
    cause: str  # the same, with no record in it
    drop: Drop
    notes: list[str]
    explained: set[int] | None = None  # the numbers of the wanted outputs; None for all
    evidence: Evidence = Evidence.NONE


def of_replay(program: Program, drop: Drop) -> Account:
    """Says what a replay had to change to give a wanted output, and what it gave."""
    assert drop.call
    many = f"{drop.count:,}{' or more' * (not drop.is_counted)} {drop.noun}s"
    whom = f"a {drop.noun}" if drop.count == 1 else many
    account = _dropped(program, drop, f"{whom} that would have made it")
    opened = [drop.call.method] * (not drop.change) + [place(program, e) for e in drop.later]
    changes = drop.change, f"{' and '.join(opened)} dropping nothing" * bool(opened)
    notes = [f"With {', and '.join(filter(None, changes))}, a replay gives {_first_output(drop)}."]
    for key, join in drop.starved:
        notes.append(f"So the key {show(key, 80)} has no match at {place(program, join)}.")
    rivals = dict.fromkeys(place(program, each.call) for each in drop.rivals if each.call)
    if places := " and ".join(each for each in rivals if each != place(program, drop.call)):
        notes.append(f"Other records for it were dropped by {places}.")
    return account._replace(notes=drop.notes + notes, explained=set(drop.outputs))


def of_limit(program: Program, drop: Drop) -> Account:
    assert drop.call
    what, cause = f"{place(program, drop.call)} stops before it", f"{drop.call.method} left it out"
    note = f"Without that limit, the result does hold {_first_output(drop)}."
    return Account(what, cause, drop, [note], set(drop.outputs), Evidence.CUT_BY_LIMIT)


def of_mentions(program: Program, wanted: Wanted, drop: Drop) -> Account:
    whom = f"the inputs that hold {' or '.join(show(e, 40) for e in wanted.telling_words[:3])}"
    if drop.call:
        return _dropped(program, drop, whom)._replace(notes=[*drop.notes, UNTRIED])
    became = ", ".join(show(each, 80) for each in drop.outputs.values())
    what = f"nothing dropped {whom}: they went into {became}"
    return Account(what, "the inputs went into other outputs", drop, [])


def of_empty_step(program: Program, empty: EmptyStep) -> Account:
    drop = empty.drop
    assert drop.call
    where = place(program, drop.call)
    if files := empty.one_line_files:
        named = f"each of {len(files):,} files, such as {files[0]}," if files[1:] else files[0]
        what = f"{named} has only one line, perhaps a header, and {where} drops it"
        cause = "the input has only one line"
        return Account(what, cause, drop, [], evidence=Evidence.UNREADABLE_INPUT)
    sizes = " and ".join(f"{each:,}" for each in empty.taken)
    what = f"the count reached zero at {where}{f', which took in {sizes} records' * bool(sizes)}"
    if empty.is_source:
        what = f"{where} has no {drop.noun}s"
    return Account(what, f"{drop.call.method} gave no {drop.noun}s", drop, drop.notes)


def _dropped(program: Program, drop: Drop, whom: str) -> Account:
    assert drop.call
    cause = f"{drop.call.method} dropped the {drop.noun}s"
    return Account(f"{place(program, drop.call)} dropped {whom}", cause, drop, drop.notes)


def _first_output(drop: Drop) -> str:
    return show(next(iter(drop.outputs.values())), 120)
