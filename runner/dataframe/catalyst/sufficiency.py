"""Checks that the job gives some rows again from their traced inputs alone, and sees to it.

A subquery or a frame brings in inputs, which the job then reads in every other place too. There
they lack their own subquery's rows or their own frame, so they may pass a filter that they failed
in the run, and intrude on a traced group. The rows that kept them out then join the trace.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from .replay import Replay, Rows, Tags, joined
from .tagging import Level

ROUNDS = 4


class Traced(NamedTuple):
    tags: Tags | None  # None if nothing less than the whole input is known to give the rows
    is_exact: bool


def sufficient(replay: Replay, rows: Rows) -> Traced:
    """Returns the tags of all that the job needs to give these outputs."""
    tags, is_exact = replay.reached(rows.by_owner()), True
    if replay.tagger.whole or not replay.is_steady:  # the caller adds what the tags have lost
        return Traced(tags, not replay.has_ties(tags))
    for _ in range(ROUNDS):
        changed = list(_intruders(replay, rows, tags))
        if not changed:
            return Traced(tags, is_exact and not replay.has_ties(tags))
        more = joined(*(each.by_owner() for each in changed))
        for level in (each for each in more if isinstance(each, Level)):
            if level.window:  # each row of a longer frame would intrude in its turn
                more[level], is_exact = replay.partitions(level, more[level]), False
            elif level.has_rows:  # the run may have had no such group
                more[level] = np.unique(replay.entering(level, more[level])[0])
        earlier, tags = tags, replay.reached(joined(tags, more))
        if sum(map(len, tags.values())) == sum(map(len, earlier.values())):
            break
    return Traced(None, False)


def _intruders(replay: Replay, rows: Rows, tags: Tags) -> Iterator[Rows]:
    """Yields the new rows, if any, of each place where the traced inputs alone give others."""
    alone = replay.restricted(tags)
    for level in replay.tagger.levels:
        if level.is_exposed and len(digests := tags.get(level, ())):
            before, after = (e.entering(level, np.asarray(digests))[1] for e in (replay, alone))
            if not (is_old := after.among(before)).all() or not before.among(after).all():
                yield after[~is_old]
    if replay.tagger.is_limit_exposed and not rows.among(after := alone.query(alone.tagged)).all():
        yield after[~after.among(rows)]
