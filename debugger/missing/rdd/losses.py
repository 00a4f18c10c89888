"""The likeliest loss behind a goal, by the first means that finds one."""

import ast
import itertools
from collections.abc import Iterable, Iterator

from ....analyzer.display import show
from ....analyzer.mismatches import cleaning, near_match, normal
from ....analyzer.search.records import Records, Ref
from ....analyzer.steps import Join, Step
from ....analyzer.verdict import Evidence
from ....rewriter import code
from ....rewriter.edits.edit import Edit
from ....rewriter.probes.spectrum import Spectrum
from ....rewriter.program import Program
from ..conditions import deciding, near_misses
from ..goals import keyed
from ..loss import UNTRIED, Loss
from .accounts import TRACED, account, dropped
from .hunt import FEW, Drop, Hunt, may_drop
from .probing import of_inputs, of_step
from .within import forced_branch

GLANCED = 100  # records of a step that let none through


def find_loss(program: Program, hunt: Hunt) -> Loss | None:
    return _replayed(program, hunt) or _untaken(program, hunt) or _mentioned(program, hunt)


def emptiness(program: Program, hunt: Hunt, step: Step) -> str:
    """Words for the step at which the count reached zero."""
    where = code.place(program, step.call)
    if not step.parents:
        return f"{where} has no records"
    if headers := _lone_headers(hunt, step):
        return _only_headers(program, hunt, step, headers)
    sizes = " and ".join(f"{hunt.size(parent):,}" for parent in step.parents)
    return f"the count reached zero at {where}, which took in {sizes} records"


def emptied(program: Program, hunt: Hunt, step: Step) -> Loss:
    """For a step that let nothing through, where no replay says more."""
    lost = hunt.whole(*step.parents[:1]).slice(0, TRACED)
    if headers := _lone_headers(hunt, step):
        what = _only_headers(program, hunt, step, headers)
        cause = "the input has only one line"
        return Loss(what, cause, set(), headers, evidence=Evidence.UNREADABLE_INPUT)
    if lost and may_drop(step):
        return dropped(program, hunt, step, lost, "every record")
    operations = [program.operation(site, 1.0) for site in code.method_site(program, step.call)]
    inputs = hunt.run.tracer.backward(hunt.stage, lost).inputs
    cause = f"{step.call.method} gave no records"
    return Loss(
        f"{code.place(program, step.call)} gave no records",
        cause,
        set(),
        inputs,
        operations=operations,
        call=step.call.id,
    )


def _lone_headers(hunt: Hunt, step: Step) -> Records:
    """The inputs behind a step that let nothing through, if each is the only line of its file."""
    if len(step.parents) != 1 or not 0 < hunt.size(*step.parents) <= TRACED:
        return Records()
    inputs = hunt.run.tracer.backward(hunt.stage, hunt.whole(*step.parents)).inputs
    if hunt.size(*inputs.steps) != len(inputs) or len(inputs) > TRACED:
        return Records()
    numbers = [each.line for each in hunt.run.tracer.lines(hunt.stage, inputs)]
    return inputs if numbers == [1] * len(inputs) else Records()


def _only_headers(program: Program, hunt: Hunt, step: Step, headers: Records) -> str:
    first, *others = (each.source for each in hunt.run.tracer.lines(hunt.stage, headers))
    files = f"each of {len(headers):,} files, such as {first}," if others else first
    where = code.place(program, step.call)
    return f"{files} has only one line, perhaps a header, and {where} drops it"


def slipped(program: Program, hunt: Hunt, step: Step) -> Iterator[Loss]:
    """Accounts of those records at an emptying step that may have all but passed."""
    lost = hunt.whole(*step.parents[:1])
    some = hunt.values(lost.slice(0, FEW if isinstance(step.operator, Join) else GLANCED))
    suspects: Iterable[Ref] = ()
    if isinstance(step.operator, Join):
        twins = hunt.twins(step, some)
        suspects = (ref for ref, pair in some.items() if twins[ref[0], normal(pair[0])])
    elif may_drop(step):
        spectra = ((ref, of_step(program, hunt, step, record)) for ref, record in some.items())
        suspects = (
            ref
            for ref, spectrum in spectra
            if (site := deciding(program, spectrum)) and any(near_misses(program, spectrum, site))
        )
    for ref in itertools.islice(suspects, 1):
        yield dropped(program, hunt, step, Records.of(ref), "every record")


def _replayed(program: Program, hunt: Hunt) -> Loss | None:
    if not (drops := hunt.drops()):
        return forced_branch(program, hunt)
    loss = _behind_join(program, hunt, drops[0]) or account(program, hunt, drops[0])
    if others := [each for each in drops[1:] if len(each.later) == len(drops[0].later)]:
        places = dict.fromkeys(code.place(program, each.step.call) for each in others)
        if places := {each: None for each in places if each not in loss.what}:
            loss.notes.append(f"Other records for it were dropped by {' and '.join(places)}.")
    return loss


def _behind_join(program: Program, hunt: Hunt, drop: Drop) -> Loss | None:
    """A record may have no partner because that was lost on its way."""
    join, first = drop.step, drop.passages[0]
    if not isinstance(join.operator, Join) or join.operator.how == "anti" or first.partner:
        return None
    assert first.lost
    key, other = first.record[0], join.parents[first.lost[0] == join.parents[0]]
    inner = Hunt(hunt.run, hunt.stage, other, keyed(key), hunt.budget)
    loss = _replayed(program, inner) if any(map(may_drop, inner.steps)) else None
    hunt.trials += inner.trials
    if loss:
        loss.recovered = set(drop.outputs)
        loss.partners |= hunt.run.tracer.backward(hunt.stage, Records.of(first.lost)).inputs
        where = code.place(program, join.call)
        loss.notes.append(f"So the key {show(key, 80)} has no match at {where}.")
    return loss


def _untaken(program: Program, hunt: Hunt) -> Loss | None:
    """A `take` stops before it."""
    run = hunt.run
    call = next(action.call for action in run.record.actions if action.stage == hunt.stage)
    if call.method not in ("take", "first") or not (found := hunt.beyond_take()):
        return None
    record = next(iter(found.values()))
    return Loss(
        f"{code.place(program, call)} stops before it",
        f"{call.method} left it out",
        set(found),
        hunt.mentions.slice(0, TRACED),
        operations=[program.operation(site, 1.0) for site in code.method_site(program, call)],
        notes=[f"The RDD does hold {show(record, 120)}."],
        evidence=Evidence.CUT_BY_LIMIT,
    )


def _mentioned(program: Program, hunt: Hunt) -> Loss | None:
    """What became of the lines that hold the goal's words."""
    words = hunt.goal.telling_words
    if not (words and hunt.mentions):
        return None
    held, numbers = " or ".join(show(each, 40) for each in words[:3]), set(hunt.goal.names)
    if outputs := hunt.trace.at(hunt.root).slice(0, 3):
        became = ", ".join(show(each, 80) for each in hunt.values(outputs).values())
        what = f"nothing dropped the inputs that hold {held}: they went into {became}"
        inputs = hunt.run.tracer.backward(hunt.stage, outputs).inputs
        loss = Loss(what, "the inputs went into other outputs", numbers, inputs)
    else:
        steps = reversed([each for each in hunt.steps if may_drop(each)])
        losses = ((step, lost) for step in steps if (lost := hunt.lost(step, hunt.trace)))
        if not (last := next(losses, None)):
            return None
        whom = f"the inputs that hold {held}"
        loss = dropped(program, hunt, last[0], last[1].slice(0, TRACED), whom)
        loss.recovered = numbers
        loss.notes.append(UNTRIED)
    loss.inputs, loss.witnesses = loss.inputs & hunt.mentions, loss.inputs - hunt.mentions
    tried = loss.inputs.slice(0, TRACED) | loss.witnesses.slice(0, GLANCED)
    loss.edits[:0] = _tidyings(program, of_inputs(program, hunt, tried, hunt.root), words)
    return loss


def _tidyings(program: Program, spectrum: Spectrum, words: list[str]) -> Iterator[tuple[Edit]]:
    """An edit for each operation that gave all but one of the words, earliest first."""
    for site, samples in spectrum.samples.items():
        source = code.of_site(program, site)
        if source and isinstance(source.node, ast.Subscript | ast.Attribute | ast.Call):
            texts = [each.result for each in samples if type(each.result) is str]
            forms = (
                cleaning(text, word, source.text)
                for word in words
                for text in near_match(word, texts)
            )
            if form := next(filter(None, forms), None):
                yield (source.replaced("conversion", form, swappable=True),)
