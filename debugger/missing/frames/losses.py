"""The likeliest loss behind a goal, by the first means that finds one."""

import functools

import numpy as np
from pyspark.sql import functions as F

from ....analyzer.display import show
from ....analyzer.search.records import Records
from ....analyzer.verdict import Evidence
from ....runner.dataframe.numbering import records_of
from ....runner.dataframe.terms import Term
from ...dataflow.dataframe.columns import Columns
from ...dataflow.dataframe.flow import FrameDataflow
from ..loss import UNTRIED, Loss
from .accounts import TRACED, Account, call_of, gates_of
from .hunt import Hunt, Passage

LOOKUP = 5000  # rows of a source that go whole into a trial of another's


def find_loss(columns: Columns, hunt: Hunt) -> Loss | None:
    return _gated(columns, hunt) or _limited(columns, hunt) or _mentioned(columns, hunt)


def first_empty(dataflow: FrameDataflow) -> Term | None:
    """The step at which the count reached zero."""
    recording, made = dataflow.run.recording, dataflow.run.whole.rebuilder
    found, pending = None, [dataflow.term]
    while (empty := next((each for each in pending if made[each].isEmpty()), None)) is not None:
        found = recording.terms[empty]
        pending = recording.parents(found)
    return found


def emptied(columns: Columns, dataflow: FrameDataflow, step: Term) -> Loss:
    where = columns.where(step)
    losses = (
        Account(columns, dataflow.replay, gate).loss()
        for gate in gates_of(columns, dataflow.replay, step)
    )
    found = max(filter(None, losses), key=lambda each: each.is_near_miss, default=None)
    loss = found or _at(columns, step, "", Records())
    is_source = step.id in columns.recording.origins
    loss.what = f"{where} has no rows" if is_source else f"the count reached zero at {where}"
    return loss


def _gated(columns: Columns, hunt: Hunt) -> Loss | None:
    """The earliest gate explains later ones, unless a value all but matched at one of those."""
    losses = list(filter(None, (_of_passage(columns, each) for each in hunt.passages())))
    return max(losses, key=lambda each: (each.is_near_miss, len(each.recovered)), default=None)


def _of_passage(columns: Columns, passage: Passage) -> Loss | None:
    first, *later = (
        Account(columns, passage.replay, gate, passage.leads_to_them) for gate in passage.opened
    )
    if loss := first.loss():
        loss.recovered = set(passage.outputs)
        also = "".join(f" and {each.where}" for each in later)
        made = show(next(iter(passage.outputs.values())), 120)
        loss.notes.append(
            f"With {first.step.method}{also} dropping nothing, a replay gives {made}."
        )
    return loss


def _limited(columns: Columns, hunt: Hunt) -> Loss | None:
    if not (found := hunt.beyond_limit()):
        return None
    passage, step = found[0], columns.step_of(found[1])
    inputs = passage.replay.origins(passage.rows[:1]).slice(0, TRACED)
    loss = _at(columns, step, f"{columns.where(step)} stops before it", inputs)
    loss.recovered, loss.evidence = set(passage.outputs), Evidence.CUT_BY_LIMIT
    loss.notes = [f"Without the limit, it gives {show(next(iter(passage.outputs.values())), 120)}."]
    return loss


def _mentioned(columns: Columns, hunt: Hunt) -> Loss | None:
    """What became of the rows that hold the goal's words."""
    dataflow = hunt.dataflow
    words = hunt.goal.telling_words
    if not words or not (mentions := _mentions(dataflow, words)):
        return None
    held = f"the inputs that hold {' or '.join(show(each, 40) for each in words[:3])}"
    if outputs := dataflow.affected(mentions):
        became = ", ".join(show(each, 80) for each in dataflow.output_rows(outputs.slice(0, 3)))
        what = f"nothing dropped {held}: they went into {became}"
        return Loss(what, "the inputs went into other outputs", set(hunt.goal.names), mentions)
    others = (each.all for step, each in dataflow.sources.items() if step != mentions[0][0])
    trial = dataflow.trial(mentions.union(*(each for each in others if len(each) <= LOOKUP)))
    for value in trial.path(mentions[0]):
        if value.outcome == "dropped":
            step = next(each for each in columns.steps if call_of(columns, each) == value.step)
            loss = _at(columns, step, f"{columns.where(step)} dropped {held}", mentions)
            loss.recovered, loss.notes = set(hunt.goal.names), [UNTRIED]
            return loss
    return None


def _mentions(dataflow: FrameDataflow, words: list[str]) -> Records:
    """Rows of the largest source that has any, with one of the words as a field."""
    wanted = [each.lower() for each in words]
    for source in sorted(dataflow.sources.values(), key=lambda each: -len(each.all)):
        rows = source.numbered
        rows = rows.toDF(*(f"_{index}" for index in range(len(rows.columns))))
        tests = [
            F.lower(F.trim(rows[name].cast("string"))).isin(wanted) for name in rows.columns[1:]
        ]
        found = rows.where(functools.reduce(lambda a, b: a | b, tests)).select("_0").take(TRACED)
        if found:
            return records_of(source.step, np.array([row[0] for row in found], np.int64))
    return Records()


def _at(columns: Columns, step: Term, what: str, inputs: Records) -> Loss:
    loss = Loss(what, f"{step.method} dropped the rows", set(), inputs, call=call_of(columns, step))
    if step.id in columns.places:
        loss.sites = [columns.site_of_step(step)]
        loss.operations = [columns.program.operation(loss.sites[0], 1.0)]
    return loss
