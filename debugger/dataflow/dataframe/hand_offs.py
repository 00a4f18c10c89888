"""Follows a run's hand-offs: a source gives way to the calls that wrote its files.

That is done only once those calls have been seen to give the very rows that the files hold.
"""

import dataclasses
import math
import pickle

from pyspark.sql import DataFrame
from pyspark.sql import functions as F
from pyspark.sql.types import DoubleType, TimestampNTZType, TimestampType

from ....analyzer.errors import Refusal
from ....runner.dataframe.errors import SparkError
from ....runner.dataframe.freezing import call_on
from ....runner.dataframe.terms import Conditions, Origin, Recording, Term
from ....runner.effects.guard import Blocked
from ....runner.effects.guarding import guarded
from ....runner.process.confinement import for_replay
from ....runner.stored import StoredRun
from ...safety import describe
from .session import forget_frames, frames_of

_DIFFERS = (
    "computed again, the job that wrote it gives other rows than are read from it. That job may "
    "depend on chance or on the order of rows, or its reader and writer may disagree on the format."
)
_CHANGED = "the rows that it gave to createDataFrame are not those that it collected."
_ASKS = "the job asks which file each row is from."


class Follower:
    def __init__(self, run: StoredRun, recording: Recording) -> None:
        self._run, self._recording = run, recording
        self._sources = {
            term: (recording.terms[term], recording.origins[term])
            for term in recording.hand_offs
            if recording.steps.get(term, math.inf) < len(run.record.steps)  # an action read it
        }
        self._settled: set[int] = set()

    def follow_all(self) -> None:
        for term in self._sources:
            self._link(term, False)
        for term, conditions in self._recording.computed.items():
            for each in self._behind(term, through=False):
                self._follow(each, conditions)
        self._update()

    def _follow(self, term: int, conditions: Conditions) -> None:
        """One look at the last files vouches for all that lies behind them, if they agree."""
        if term in self._settled:
            return
        last = self._recording.hand_offs[term].terms[-1]
        behind = [each for each in self._behind(last, through=True) if each not in self._settled]
        self._settled.add(term)
        for each in behind:
            self._link(each, not self._is_asked_for_files(each))
        why = _ASKS if self._is_asked_for_files(term) else self._difference(term, conditions)
        if why and behind:
            for each in behind:
                self._link(each, False)
            for each in self._behind(last, through=False) if why != _ASKS else ():
                self._follow(each, conditions)
            why = why if why == _ASKS else self._difference(term, conditions)
        else:
            self._settled.update(behind)
        self._link(term, not why)
        if why:
            self._recording.trail_ends[term] = why

    def _behind(self, term: int, through: bool) -> list[int]:
        return [e.id for e in self._recording.upto(term, through) if e.id in self._sources]

    def _difference(self, term: int, conditions: Conditions) -> str:
        """Says how the calls fail to give what the files hold, if they do."""
        hand_off = self._recording.hand_offs[term]
        self._update(hand_off.written)
        has_clock = any(each.clock for each in self._recording.earlier.values())
        try:
            with self._run.calling(), guarded(for_replay()):
                frames = frames_of(self._run, conditions).whole
                frames.spark.activate()
                sides = (frames.rebuilder[each] for each in (term, hand_off.terms[-1]))
                read, made = (_digest(each, has_clock) for each in sides)
                digests = read.union(made).collect()
        except Blocked as blocked:
            return f"in the job that wrote it, {describe(blocked)}, which a replay may not repeat."
        except Refusal as refusal:
            return f"the job that wrote it cannot be replayed. {refusal}"
        except (*SparkError, ImportError, pickle.UnpicklingError) as error:
            said = str(error).strip().partition("\n")[0]
            return f"the job that wrote it cannot be replayed: {said}"
        return (_CHANGED if hand_off.is_through_driver else _DIFFERS) * (digests[0] != digests[1])

    def _is_asked_for_files(self, source: int) -> bool:
        recording, reached, asking = self._recording, {source}, {*self._recording.asking_for_files}
        for term in recording.terms if asking else ():
            if term.kind == "column" and not asking.isdisjoint(term.uses):
                asking.add(term.id)
            if not reached.isdisjoint((*term.uses, *term.needs)):
                reached.add(term.id)
                if term.id in asking or any(
                    each in asking and recording.terms[each].kind == "column" for each in term.uses
                ):
                    return True
        return False

    def _link(self, term: int, is_followed: bool) -> None:
        recording, (source, origin) = self._recording, self._sources[term]
        last, step = recording.hand_offs[term].terms[-1], recording.steps[term]
        parents = [recording.steps[last]] if is_followed else []
        recording.terms[term] = _in_place_of(source, origin, last) if is_followed else source
        recording.origins[term] = origin
        if is_followed:
            del recording.origins[term]
        call = dataclasses.replace(self._run.plan[step].call, method=recording.terms[term].method)
        self._run.plan.replace(step, call, parents)
        self._run.record.steps[step].parents = parents

    def _update(self, more: dict[int, Conditions] | None = None) -> None:
        """Gives each frame the conditions of the first write that computed it."""
        recording = self._recording
        written = {t: e for each in recording.followed for t, e in each.written.items()}
        recording.earlier = {
            frame.id: conditions
            for term, conditions in sorted((written | (more or {})).items(), reverse=True)
            for frame in recording.frames_upto(term)
        }
        forget_frames(self._run)


def _in_place_of(source: Term, origin: Origin, frame: int) -> Term:
    if origin.alias:
        return call_on(source, source.id, "alias", [frame], origin.alias)
    return call_on(source, source.id, "cache", [frame])  # which a replay takes as the frame itself


def _digest(rows: DataFrame, has_clock: bool) -> DataFrame:
    """A sum's last digits depend on the order of its rows, and a replay's clock is only near."""
    rows = rows.toDF(*(f"c{at}" for at in range(len(rows.columns))))
    columns = [
        F.col(each.name).cast("float") if isinstance(each.dataType, DoubleType) else each.name
        for each in rows.schema
        if not (has_clock and isinstance(each.dataType, TimestampType | TimestampNTZType))
    ]
    hashed = F.xxhash64(F.to_json(F.struct(F.lit(0), *columns))).cast("decimal(38, 0)")
    return rows.agg(F.count("*"), F.sum(hashed))
