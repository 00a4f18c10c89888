"""Which records a reducer merged, and which parts of them went into a part of its result."""

from collections.abc import Sequence
from typing import NamedTuple

from ...steps import Combine, Opaque
from ..evaluations import Evaluation, Path
from ..paths import follow
from ..tables import Row, Table
from .calls import Calls
from .slicing import Part, Slicer


class Fold(NamedTuple):
    paths: list[Path]  # into each member's record; none if it only counts them
    examples: list[Part]  # that part of the result of some of the reducer's calls, the last first


def is_fold(table: Table) -> bool:
    operator = table.step and table.step.operator
    return isinstance(operator, Combine) or operator == Opaque(total=True)


def value_path(table: Table) -> Path:
    """Returns where a fold's value stands in its record."""
    return (1,) if table.step and isinstance(table.step.operator, Combine) else ()


def levels(row: Row) -> tuple[list[Row], list[Row]]:
    """Returns the largest row of each round of a call's merging, and the records at its start.

    A call such as `reduceByKey` folds each partition, and then the results.
    """
    found, members = [row], list(row.parents[0])
    while members and _is_earlier_round(members[0].table, row.table):
        found.append(max(members, key=lambda each: len(each.parents[0])))
        members = [member for each in members for member in each.parents[0]]
    return found, members


def fold(calls: Calls, slicer: Slicer, rounds: Sequence[Row], path: Path) -> Fold:
    """Follows a part of the value through the last call of each round, which stands for all."""
    within, paths, examples = value_path(rounds[0].table), [path], []
    for row in rounds:
        if not (merges := calls.merges(row, within)):
            paths = [()]
            continue
        began, read = merges[0], list[Path]()
        if merges[1:]:
            so_far, given, result = merges[1:]
            paths = [_lasting(each, result, so_far) for each in paths]
            examples += [Part(result, each) for each in paths[:1]]
            for own in paths:  # which grows by the parts that these were merged from
                for part in slicer.closure(Part(result, own)):
                    if part.of is given:
                        read.append(part.path)
                    elif part.of is so_far and part.path not in paths and len(paths) < 8:
                        paths.append(part.path)
        if began.kind != "argument":
            examples += [Part(began, each) for each in paths[:1]]
        parts = (part for own in paths for part in slicer.closure(Part(began, own)))
        read += [part.path for part in parts if part.of.kind == "argument"]
        paths = list(dict.fromkeys(read))
    return Fold([within + each for each in ([()] if () in paths else paths)], examples)


def _lasting(path: Path, result: Evaluation, so_far: Evaluation) -> Path:
    """Cuts the path at a container that grows, since its parts then come from single records."""
    for depth in range(len(path)):
        after, before = (follow(each.value, path[:depth]) for each in (result, so_far))
        is_sized = isinstance(after, list | dict) and isinstance(before, list | dict)
        if isinstance(after, set | frozenset) or (is_sized and len(after) != len(before)):
            return path[:depth]
    return path


def _is_earlier_round(table: Table, last: Table) -> bool:
    is_alike = is_fold(table) and value_path(table) == value_path(last)
    return is_alike and table.node.call.id == last.node.call.id
