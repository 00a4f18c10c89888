"""The keys of the rows that meet at a plan's joins."""

from typing import NamedTuple

from .replay import Replay, Rows
from .tagging import Gate, join_keys


class JoinedRows(NamedTuple):
    gate: int
    sides: list[Rows]  # with their keys as text
    outer: tuple[bool, bool]  # for each side, whether a row without a match goes on


def joined_rows(replay: Replay) -> list[JoinedRows]:
    """Queries both sides of each join that has keys."""
    found = []
    for number, gate in enumerate(replay.tagger.gates):
        if gate.kind == "join" and (keys := join_keys(gate.node)):
            sides = [
                replay.query(side, [replay.catalyst.text(pair[index]) for pair in keys])
                for index, side in enumerate(gate.sides)
            ]
            found.append(JoinedRows(number, sides, _outer_sides(gate)))
    return found


def has_outer_join(replay: Replay) -> bool:
    return any(gate.kind == "join" and any(_outer_sides(gate)) for gate in replay.tagger.gates)


def _outer_sides(join: Gate) -> tuple[bool, bool]:
    how = join.node.joinType().toString()
    return how in ("LeftOuter", "LeftAnti", "FullOuter"), how in ("RightOuter", "FullOuter")
