"""Which branch or which part of a condition decided, and whether it was a close call."""

from collections.abc import Iterator

from ...logical.expressions import CaseWhen, Constant, FunctionCall
from ...logical.printing import as_sql
from ...mismatches import contrast, near_match
from ..cells import Cell, branch_taken, evaluated, is_same
from ..tables import UNKNOWN, frozen, value_of
from .occurrence import COMPUTED, Occurrence, Trial

_MAPS = ("create_map", "map")
_LOOKUPS = ("item", "getItem", "element_at", "try_element_at")


def branch(cell: Cell, trial: Trial) -> Iterator[Occurrence]:
    row, case = cell
    if not isinstance(case, CaseWhen):
        return
    conditions = [each.operands[0] for each in case.operands if each.operands[1:]]
    for test in (each for each in evaluated(row, case) if each in conditions):
        if (verdict := value_of(row, test)) is None:
            text = f"{trial.written(test)} was null, so its branch was not taken"
            yield Occurrence("null-condition", test, True, text, is_often_meant=True)
        elif verdict is not UNKNOWN:
            kind = "branch" if verdict else "other-branch"
            yield Occurrence(kind, test, False, f"{trial.written(test)} was {as_sql(verdict)}")
    if (taken := branch_taken(row, case)) and (result := taken.operands[-1]).operands:
        yield Occurrence(COMPUTED, result, False, "")


def entry(cell: Cell, trial: Trial) -> Iterator[Occurrence]:
    """A map that is written in the code is a table of branches."""
    row, part = cell
    if not (isinstance(part, FunctionCall) and part.function in _LOOKUPS):
        return
    table, sought = part.operands[0], part.operands[-1]
    if getattr(table, "function", "") in _MAPS:
        for key, value in zip(table.operands[::2], table.operands[1::2], strict=False):
            if isinstance(key, Constant) and is_same(key.value, value_of(row, sought)):
                text = f"the map has {trial.written(value)} for {as_sql(key.value)}"
                yield Occurrence("entry", value, False, text)


def connective(cell: Cell, trial: Trial) -> Iterator[Occurrence]:
    row, part = cell
    if isinstance(part, FunctionCall) and part.function in ("or", "and"):
        decisive = part.function == "or"
        deciding = [each for each in part.operands if value_of(row, each) is decisive]
        if len(deciding) == 1 and getattr(deciding[0], "function", "") != part.function:
            text = f"{trial.written(deciding[0])} alone was {as_sql(decisive)}"
            yield Occurrence("disjunct" if decisive else "conjunct", deciding[0], False, text)


def close_call(cell: Cell, trial: Trial) -> Iterator[Occurrence]:
    row, part = cell
    if not (isinstance(part, FunctionCall) and part.operands[1:] and type(cell.value) is bool):
        return
    first, *others = (value_of(row, each) for each in part.operands)
    if first is None or first is UNKNOWN:
        return
    is_equal = frozen(first) in map(frozen, others)
    if part.function in ("<", "<=", ">", ">=", "between") and is_equal:
        text = f"{trial.written(part)} was {as_sql(cell.value)} at its very bound, {as_sql(first)}"
        yield Occurrence("boundary", part, False, text)
    elif part.function in ("=", "!=", "<=>", "in") and not is_equal and isinstance(first, str):
        for near in near_match(first, [each for each in others if isinstance(each, str)]):
            text = f"{as_sql(first)} is compared with {contrast(first, near)}"
            yield Occurrence("near-miss", part, True, text)
