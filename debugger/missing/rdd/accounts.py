"""Says why a step dropped some records."""

import ast
import functools
import itertools
from collections.abc import Iterator
from typing import Any

from ....analyzer.display import show
from ....analyzer.mismatches import cleaning, closest, contrast, is_null, normal
from ....analyzer.search.records import Records
from ....analyzer.steps import Each, Join, Sort, Step
from ....rewriter import code
from ....rewriter.edits.edit import Edit, put
from ....rewriter.program import Program
from ....rewriter.sites import BRANCHES
from ...dataflow.driver_tables import entries
from ..conditions import deciding, near_misses, operation_at
from ..loss import Loss
from . import probing, scans
from .hunt import Drop, Hunt

TRACED = 20  # lost records whose inputs are listed
_OUTER = Join("left"), Join("right"), Join("full")


def account(program: Program, hunt: Hunt, drop: Drop) -> Loss:
    step, lost = drop.step, drop.lost
    first = next((each for each in drop.passages if each.partner), drop.passages[0])
    assert first.lost
    shown = Records.of(first.lost) | lost.slice(0, TRACED - 1)
    if first.partner:
        shown = Records.of(*[e.lost for e in drop.passages if e.partner and e.lost][:TRACED])
    count = f"{len(lost):,} records" if len(lost) > 1 else "a record"
    loss = dropped(program, hunt, step, shown, f"{count} that would have made it")
    loss.recovered = set(drop.outputs)
    made = show(next(iter(drop.outputs.values())), 120)
    also = "".join(f" and {code.place(program, each.call)}" for each in drop.later)
    how = "Given that partner" if first.partner else f"Let through {step.call.method}"
    loss.notes.append(f"{how}{also}, a replay of what was lost gives {made}.")
    return loss


def dropped(program: Program, hunt: Hunt, step: Step, lost: Records, whom: str) -> Loss:
    """Explains the first of the records, and lists the inputs of all."""
    trace = hunt.run.tracer.backward(hunt.stage, lost)
    what = f"{code.place(program, step.call)} dropped {whom}"
    cause = f"{step.call.method} dropped the records"
    loss = Loss(what, cause, set(), trace.inputs, call=step.call.id)
    crashes = (each for crash in hunt.run.record.crashes for each in crash.records)
    loss.crashed = any((*each.node, each.position or 0) in lost for each in crashes)
    record = hunt.values(lost.slice(0, 1))[lost[0]]
    calls = [program.operation(site, 1.0) for site in code.method_site(program, step.call)]
    loss.edits = [(edit,) for edit in program.call_edits(step.call) if not edit.discards]
    match step.operator:
        case Each():
            _condition(program, hunt, step, record, loss)
            _unmatched_earlier(program, hunt, step, lost.slice(0, 1), loss)
        case Join("anti"):
            loss.notes.append(f"The other side also has {show(record[0], 80)}.")
        case Join():
            _unmatched(program, hunt, step, lost[0][0], record[0], loss)
        case Sort(limit=limit):
            loss.notes.append(f"It keeps {limit:,}, and {show(record, 80)} ranks below those.")
    for call in calls:
        call.score = 0.5 if loss.operations else 1.0
        call.values = [] if loss.operations else [f"dropped {show(record, 120)}"]
    loss.operations += calls
    return loss


def _condition(program: Program, hunt: Hunt, step: Step, record: Any, loss: Loss) -> None:
    spectrum = probing.of_step(program, hunt, step, record)
    site = next(iter(spectrum.raised), None) or deciding(program, spectrum)
    if site:
        evidence = "raised an exception" if spectrum.raised else f"for {show(record, 120)}"
        loss.operations = [program.operation(site, 1.0, spectrum.values(site), evidence)]
        loss.sites = list(dict.fromkeys([site, *reversed(spectrum.ran)]))
        slips = list(near_misses(program, spectrum, site))
        loss.is_near_miss = bool(slips)
        loss.notes += slips
        for entry in entries(program, spectrum):
            if entry.is_read_by(site):
                loss.notes.append(entry.origin(program))
                loss.operations.append(program.operation(entry.definition, 0.5))
    earlier = probing.of_inputs(program, hunt, loss.inputs.slice(0, 1), step.parents[0])
    loss.sites += reversed(earlier.ran)
    if earlier.raised and len(loss.inputs.slice(0, 1)) and _is_void(record):
        raiser = next(iter(earlier.raised))
        evidence = "raised an exception, which was caught"
        loss.operations.append(program.operation(raiser, 0.9, earlier.values(raiser), evidence))
        loss.notes.append(f"It became {show(record, 80)} when `{raiser.code}` raised an exception.")
    elif record is None and (branches := [each for each in earlier.ran if each.kind in BRANCHES]):
        # The filter only carries out what that condition decided.
        last = branches[-1]
        leading = (e for e in reversed(earlier.ran[: earlier.ran.index(last)]) if e.kind == "call")
        for each in operation_at(earlier, last), *itertools.islice(leading, 1):
            made = program.operation(each, 0.9, earlier.values(each), "made the record None")
            loss.operations.append(made)
        was = "true" if last.kind == "taken" else "false"
        loss.notes.append(f"It became None because `{last.code}` was {was}.")


def _is_void(record: Any) -> bool:
    parts = record if isinstance(record, tuple) else (record,)
    return any(part is None or part is False or part == [] for part in parts) or not parts


def _unmatched_earlier(program: Program, hunt: Hunt, step: Step, lost: Records, loss: Loss) -> None:
    """An outer join leaves None for a filter to drop."""
    for join in hunt.steps:
        if join.operator in _OUTER and join.id < step.id and join.call.method != "zip":
            joined = hunt.run.tracer.backward(hunt.stage, lost).at(join.id).slice(0, 1)
            for key, sides in hunt.values(joined).values():
                for side, value in zip(join.parents[::-1], sides, strict=True):
                    if value is None:
                        _unmatched(program, hunt, join, side, key, loss)


def _unmatched(program: Program, hunt: Hunt, join: Step, side: int, key: Any, loss: Loss) -> None:
    other = join.parents[side == join.parents[0]]
    twins = {ref: pair[0] for ref, pair in hunt.like.get((side, normal(key)), ())}
    found = {} if twins else hunt.scan(other, functools.partial(scans.with_like_keys, [key]))
    twins |= {(*node, at): pair[0] for node, (pairs, _) in found.items() for at, pair in pairs}
    alone = f"At the {code.place(program, join.call)}, the key {show(key, 80)} has no match"
    if is_null(key):
        loss.notes.append(f"{alone}: it is null or empty.")
    elif twins:
        twin = next(iter(twins.values()))
        loss.notes.append(f"{alone}. The nearest on the other side is {contrast(key, twin)}.")
        partners = Records.of(*twins).slice(0, 3)
        loss.partners, loss.is_near_miss = (
            hunt.run.tracer.backward(hunt.stage, partners).inputs,
            True,
        )
        loss.edits[:0] = _cleaning_keys(program, join, key, twin)
    elif others := [each for _, keys in found.values() for each in keys]:
        near = [each for each in closest(key, others) if normal(each) != normal(key)]
        words = "The nearest on the other side is" if near else "The other side has keys like"
        loss.notes.append(f"{alone}. {words} {show((near or others)[0], 80)}.")
    else:
        loss.notes.append(f"{alone}: the other side is empty.")


def _cleaning_keys(program: Program, join: Step, key: Any, twin: Any) -> Iterator[tuple[Edit, ...]]:
    call, clean = code.of_call(program, join.call), cleaning(key, twin, "pair[0]")
    if not (call and clean and isinstance(call.node.func, ast.Attribute) and call.node.args):
        return
    module, text = call.module, f".map(lambda pair: ({clean}, pair[1]))"
    ends = (module.grouped(side)[1] for side in (call.node.func.value, call.node.args[0]))
    [site] = code.method_site(program, join.call)
    edits = tuple(put("conversion", 1, (end, end), text).at(module, site, False) for end in ends)
    yield from (edits[:1], edits[1:], edits)
