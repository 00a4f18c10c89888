"""Finds where a column went that a call could not resolve."""

import difflib
import json
from collections.abc import Iterator
from typing import NamedTuple

from pyspark.sql import DataFrame
from pyspark.sql.types import StructType

from ....analyzer.steps import Call
from ....runner.dataframe.rebuild import Rebuilder
from ....runner.dataframe.terms import Recording, Term, Unresolved
from ....runner.stored import StoredRun
from .session import frames_of


class LostColumn(NamedTuple):
    calls: list[Call]  # the step that lost it, or else the sources, which never had it
    was_there: bool
    nearest: str  # among the columns that the failing call had; empty if none is near


def lost_column(run: StoredRun, recording: Recording, asked: Unresolved) -> LostColumn | None:
    """Returns None if the column is there, so that its qualifier or its type is at fault."""
    frames = frames_of(run, recording.computed[asked.frames[0]])

    def empty(source: int) -> DataFrame:
        origin = recording.origins[source]
        rows = frames.large.session.createDataFrame(
            [], StructType.fromJson(json.loads(origin.schema))
        )
        return rows.alias(origin.alias) if origin.alias else rows

    frames.large.activate()
    made, name = Rebuilder(recording, run.record.id, frames.large, empty, frames.pivots), asked.name

    def names(term: int) -> list[str]:
        return list(made[term].columns)

    def has(term: int) -> bool:
        return name.lower() in map(str.lower, names(term))

    lacking = [each for each in asked.frames if not has(each)]
    if not lacking:
        return None
    near = _nearest(name, [each for term in lacking for each in names(term)])
    behind = {e.id: e for term in lacking for e in recording.frames_upto(term, through=True)}
    for term in sorted(behind.values(), key=lambda each: -each.id):
        if (
            not has(term.id)
            and (had := next(filter(has, _parents(recording, term)), None)) is not None
        ):
            fresh = [each for each in names(term.id) if each not in names(had)]
            is_renamed = len(fresh) == 1 and len(names(term.id)) == len(names(had))
            return LostColumn([term.call], True, fresh[0] if is_renamed else near)
    sources = [each for each in behind.values() if not any(True for _ in _parents(recording, each))]
    likeliest = [each for each in sources if near in names(each.id)]
    return LostColumn([each.call for each in likeliest or sources], False, near)


def _parents(recording: Recording, term: Term) -> Iterator[int]:
    yield from recording.parents(term)
    if hand_off := recording.hand_offs.get(term.id):
        yield hand_off.terms[-1]


def _nearest(name: str, names: list[str]) -> str:
    spellings = {each.lower(): each for each in names}
    return "".join(
        spellings[each] for each in difflib.get_close_matches(name.lower(), spellings, 1)
    )
