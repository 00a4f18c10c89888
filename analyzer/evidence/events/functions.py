"""What happens within a Python function. The kinds are those of the same events in SQL."""

import ast
from collections import Counter
from collections.abc import Iterator
from decimal import Decimal
from typing import Any

from ...display import show
from ...mismatches import contrast, near_match
from ..cells import Cell
from ..evaluations import Evaluation, PythonValue
from ..tables import UNKNOWN, Table
from .nulls import is_blank, is_void
from .occurrence import COMPUTED, Occurrence, Trial

SAMPLED = 200  # lines, for their usual number of fields, and keys, for one that nearly matches
USUAL = 0.8  # of those lines
WIDTH = 60
_PLAIN = (int, float, str, Decimal)

Found = Iterator[tuple[str, bool, str]]  # the kind, whether it is an anomaly, and the text


def evaluated(cell: Cell, trial: Trial) -> Iterator[Occurrence]:
    part = cell.part
    if not (isinstance(part, PythonValue) and (made := part.of) and made.at) or part.is_example:
        return
    found = [*_split(made, cell.row.table, cell.row.cells[0], trial)] if made.given else []
    found += _defaulted(made)
    found.append((COMPUTED, False, ""))
    if not part.path:
        for rule in (_born, _blanked, _truncated, _decided, _close_call):
            found += rule(made)
    for kind, is_anomaly, text in found:
        yield Occurrence(kind, made.at, is_anomaly, text)


def _born(made: Evaluation) -> Found:
    """A None that the code spells out, or goes on to test, is no surprise to it."""
    if not is_void(made.value) or made.kind == "item":
        return
    is_lookup = made.origin and made.origin[1] and made.operands  # by a key that is computed
    if (made.origin and not is_lookup) or any(is_void(each.value) for each in made.operands):
        return
    if made.kind == "no-return":
        yield "null-born", not made.is_checked, "the function ended without returning a value"
    elif made.value is None:
        is_meant = made.is_checked or isinstance(made.node, ast.Constant)
        yield "null-born", not is_meant, f"{made.text} gave None"
    else:
        yield "nan-born", True, f"{made.text} gave NaN"


def _blanked(made: Evaluation) -> Found:
    if isinstance(made.node, ast.Call) and not made.origin and is_blank(made.value):
        texts = [each.value for each in made.operands if isinstance(each.value, str)]
        if texts and not any(map(is_blank, texts)):
            yield "default-born", True, f"{made.text} left nothing of {_shown(max(texts, key=len))}"


def _defaulted(made: Evaluation) -> Found:
    if made.kind == "raised":
        given = ", ".join(_shown(e.value) for e in made.operands if isinstance(e.value, _PLAIN))
        text = f"{made.text} raised {made.value}{f' on {given}' * bool(given)}, which was caught"
        yield "default-born", True, text
    match made.node:
        case ast.Call(ast.Attribute(table, "get"), [index, *default]) if not made.holder:
            entries, key = _operand(made, table), _operand(made, index)
            if isinstance(entries, dict) and isinstance(key, (*_PLAIN, tuple, type(None))):
                text = f"{made.text} found no {_shown(key)}, and gave {_shown(made.value)}"
                near = near_match(key, entries) if len(entries) <= SAMPLED else []
                if near:
                    yield "near-miss", True, f"{text}; there is {contrast(key, near[0])}"
                elif default:
                    yield "default-born", False, text
        case ast.BoolOp(ast.Or(), [first, *_]) if type(made.value) is not bool:
            given = _operand(made, first)
            if given is not made.value and isinstance(given, (*_PLAIN, list, type(None))):
                text = f"{_shown(made.value)} took the place of {_shown(given)}"
                is_zero = isinstance(given, int | float)
                # Zero is a value like any other, which `or` takes for none.
                yield "default-born", is_zero and show(made.value) not in ("0", "0.0"), text


def _truncated(made: Evaluation) -> Found:
    """These are as often meant as not, so only a contrast can tell."""
    match made.node:
        case ast.Call(ast.Name("int"), [argument]):
            before = _operand(made, argument)
            if isinstance(before, float | Decimal) and before != made.value:
                yield "cast-lost", False, f"{made.text} made {made.value} of {_shown(before)}"
        case ast.BinOp(left, ast.FloorDiv(), right):
            one, other = _operand(made, left), _operand(made, right)
            if isinstance(one, int | float) and isinstance(other, int | float) and one % other:
                yield "cast-lost", False, f"{made.text} made {made.value} of {one / other:.6g}"


def _decided(made: Evaluation) -> Found:
    if made.is_condition:
        yield "branch" if made.value else "other-branch", False, f"{made.text} was {made.value}"


def connective(cell: Cell, trial: Trial) -> Iterator[Occurrence]:
    """Python stops at the operand that decides, so that is the last one with a value."""
    part = cell.part
    if not (isinstance(part, PythonValue) and (made := part.of)) or part.is_example:
        return
    if isinstance(made.node, ast.BoolOp) and made.operands and type(made.value) is bool:
        decisive, last = isinstance(made.node.op, ast.Or), made.operands[-1]
        if made.value is decisive and last.at and not isinstance(last.node, ast.BoolOp):
            kind, text = "disjunct" if decisive else "conjunct", f"{last.text} was {decisive}"
            yield Occurrence(kind, last.at, False, f"{text}, which decided")


def _close_call(made: Evaluation) -> Found:
    if not isinstance(node := made.node, ast.Compare):
        return
    values = [_operand(made, each) for each in (node.left, *node.comparators)]
    for operator, one, other in zip(node.ops, values, values[1:], strict=False):
        if not isinstance(one, _PLAIN):
            continue
        if isinstance(operator, ast.Lt | ast.LtE | ast.Gt | ast.GtE):
            if isinstance(other, _PLAIN) and one == other:
                text = f"{made.text} was {made.value} at its very bound, {_shown(one)}"
                yield "boundary", False, text
            continue
        is_among = isinstance(operator, ast.In | ast.NotIn)
        others = other if is_among else [other]
        is_small = (
            isinstance(others, list | tuple | set | frozenset | dict) and len(others) <= SAMPLED
        )
        plain = [each for each in others if isinstance(each, _PLAIN)] if is_small else []
        if one not in plain and any(isinstance(each, str) for each in (one, *plain)):
            for near in near_match(one, plain):
                yield "near-miss", True, f"{_shown(one)} is compared with {contrast(one, near)}"


def _split(made: Evaluation, lines: Table, line: Any, trial: Trial) -> Found:
    """A line has another number of fields than nearly all others."""
    match made.node:
        case ast.Call(ast.Attribute(text, "split"), [index]) if isinstance(line, str):
            whole, separator = _operand(made, text), _operand(made, index)
        case _:
            return
    if lines.step and isinstance(separator, str) and whole in (line, line.strip(), line.rstrip()):
        usual = trial.once(_usual_fields, lines, separator)
        if usual and usual != (count := line.count(separator) + 1):
            said = f"{made.text} gave {count} field{'s' * (count > 1)}, and {usual} for most lines"
            is_quoted = count > usual and '"' in line
            yield "reader-split", True, said + "; it splits within quotes too" * is_quoted


def _usual_fields(lines: Table, separator: str) -> int | None:
    records = [row.cells[0] for row in lines.rows[:: len(lines.rows) // SAMPLED + 1]]
    counts = Counter(each.count(separator) + 1 for each in records if isinstance(each, str))
    usual, times = max(counts.items(), key=lambda each: each[1], default=(0, 0))
    return usual if times >= max(USUAL * len(records), 3) else None


def _operand(made: Evaluation, node: ast.expr) -> Any:
    if node in made.given:
        return made.given[node].value
    try:
        return ast.literal_eval(node)
    except ValueError:
        return UNKNOWN


def _shown(value: Any) -> str:
    return show(value, WIDTH)
