"""Which columns of an output a check reads, and which of them it says are wrong."""

import ast
import difflib
import functools
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from ..display import cut
from ..errors import Refusal
from ..fields import columns, is_pair
from .checks import Check, Finite, Holds, Labelled, Predicate
from .expected import Expected

PAIR = ("key", "value")
_CASTS = ("str", "int", "tuple", "string", "date", "to_date", "timestamp", "lower", "upper", "trim")


def by_column(record: Any) -> dict[str, Any]:
    """Returns an output's cells by the names that `--column` takes.

    A pair has `key` and `value`, another tuple has its positions from 0, and anything else is
    one `value`.
    """
    if named := columns(record):
        return named
    if is_pair(record):
        return dict(zip(PAIR, record, strict=True))
    if isinstance(record, tuple):
        return {str(position): cell for position, cell in enumerate(record)}
    return {"value": record}


def find_column(name: str, names: Sequence[str]) -> str | None:
    """Returns the column that has this name in any letter case, or that is at this position."""
    if name in names:
        return name
    alike = [each for each in names if each.lower() == name.lower()]
    if alike:
        return alike[0] if len(alike) == 1 else None
    if name.lower() in PAIR and len(names) == 2:
        return names[PAIR.index(name.lower())]
    positions = {str(at): names[at] for at in range(-len(names), len(names))}
    return positions.get(name)


def no_such_column(name: str, names: Sequence[str]) -> str:
    """Returns sentences that say so, and that name the nearest column."""
    spellings = {each.lower(): each for each in names}
    nearest = difflib.get_close_matches(name.lower(), spellings, 1, cutoff=0.5)
    hint = f" Did you mean {spellings[nearest[0]]!r}?" if nearest else ""
    listed = cut(", ".join(names), 300)
    return f"The outputs have no column {cut(name, 80)!r}.{hint} They have {listed}."


def wrong_columns(check: Check, record: Any, with_premises: bool = False) -> list[str]:
    """Returns the columns of a failing output that the check says are wrong, best first.

    The list is empty if the check does not say. The names are those of `by_column`. In a test that
    is an `or`, the clauses before the last are taken for premises, which excuse a row from it.
    """
    cells = by_column(record)
    if isinstance(check, Expected):
        return check.differing_parts(record, cells)
    if isinstance(check, Finite):
        return [name for name, cell in cells.items() if check.fails(cell)]
    if not isinstance(check, Holds | Labelled):
        return []
    names, is_label = list(cells), isinstance(check, Labelled)
    clauses = deciding_clauses(check, record)
    match check.predicate.tree:
        case ast.BoolOp(ast.Or(), [*_, last]) if not (is_label or with_premises):
            clauses = [each for each in clauses if each[0] in ast.walk(last)] or clauses
    complaints = [each for each, truth in clauses if not _picks(each, truth, names)]
    return _read(complaints if is_label else [*complaints, *(c for c, _ in clauses)], names) or []


def deciding_clauses(check: Holds | Labelled, record: Any) -> list[tuple[ast.expr, bool]]:
    """Returns the clauses by which an output fails, each with its truth there."""
    predicate, is_label = check.predicate, isinstance(check, Labelled)
    return list(_deciding(predicate, predicate.tree, is_label, record)) if predicate.tree else []


def names_key_alone(check: Check, names: Sequence[str] = ()) -> bool:
    """Returns whether it is a `--wrong` that picks outputs, and says nothing of any value.

    With the outputs' columns, it can tell `winners == 2` from `year == 2024`.
    """
    if not isinstance(check, Labelled):
        return False
    tree = check.predicate.tree
    if tree is None:
        return check.is_choice
    return all(_picks(clause, truth, names) for clause, truth in _clauses(tree, True))


def picks_rows(predicate: Predicate, names: Sequence[str]) -> bool:
    """Returns whether some clause of it may only say which rows are meant."""
    tree = predicate.tree
    return not tree or any(_picks(clause, truth, names) for clause, truth in _clauses(tree, True))


def columns_read(predicate: Predicate, names: Sequence[str]) -> list[str] | None:
    """Returns those of the columns that it reads, or None if it may read the whole output."""
    return _read([predicate.tree], names) if predicate.tree else None


def _clauses(tree: ast.expr, truth: bool) -> Iterator[tuple[ast.expr, bool]]:
    """Yields what `and`, `or` and `not` join, each with the truth that gives the whole `truth`."""
    match tree:
        case ast.BoolOp(_, operands):
            yield from (each for operand in operands for each in _clauses(operand, truth))
        case ast.UnaryOp(ast.Not(), operand):
            yield from _clauses(operand, not truth)
        case _:
            yield tree, truth


def _deciding(
    predicate: Predicate, tree: ast.expr, answer: bool, record: Any, is_negated: bool = False
) -> Iterator[tuple[ast.expr, bool]]:
    """Yields those of the clauses that give the tree that answer on the record."""
    try:
        # In SQL, neither a null nor its negation is true.
        if predicate.part(_negation(tree) if is_negated else tree)(record) != answer:
            return
    except Refusal:  # it relies on a clause before it, which decided
        return
    match tree:
        case ast.BoolOp(_, operands):
            found: list[tuple[ast.expr, bool]] = []
            for operand in operands:
                own = list(_deciding(predicate, operand, answer, record, is_negated))
                is_null = own and predicate.part(operand).value(record) is None
                found += [] if found and is_null else own  # a clause before it met that null
            yield from found
        case ast.UnaryOp(ast.Not(), operand):
            yield from _deciding(predicate, operand, answer, record, not is_negated)
        case _:
            yield tree, answer != is_negated


@functools.lru_cache(maxsize=256)
def _negation(tree: ast.expr) -> ast.expr:
    return ast.UnaryOp(ast.Not(), tree)


def _picks(clause: ast.expr, truth: bool, names: Sequence[str]) -> bool:
    """Returns whether the clause, with that truth, only says which row is meant.

    It then equates columns with text, dates or whole numbers. Keys come first and measures
    last, so a last column is no key.
    """
    match clause:
        case ast.Compare(left, [ast.Eq() | ast.NotEq() as operator], [right]):
            is_equality = isinstance(operator, ast.Eq) == truth
            subject, keys = (right, left) if _is_key(left) else (left, right)
        case ast.Compare(subject, [ast.In() | ast.NotIn() as operator], [keys]):
            is_equality = isinstance(operator, ast.In) == truth
        case ast.Call(ast.Attribute(ast.Name("record"), "startswith"), [keys]):
            return truth  # of a line, which begins with its key
        case ast.Call(ast.Attribute(subject, "startswith"), [keys]):
            is_equality = truth
        case ast.Call(ast.Name("startswith" | "like" | "ilike" | "equal_null"), [subject, keys]):
            is_equality = truth
        case _:
            return False
    if not is_equality:
        return False
    if ast.unparse(subject) == "record" and list(names) != ["value"]:
        return True
    if not _is_key(keys) or any(map(_computes, ast.walk(subject))):
        return False
    known = names or PAIR
    return len(known) == 1 or known[-1] not in (_read([subject], known) or ())


def _computes(node: ast.AST) -> bool:
    match node:
        case ast.Call(ast.Name(function)):
            return function not in _CASTS
    return isinstance(node, ast.BinOp | ast.comprehension)


def _is_key(node: ast.expr) -> bool:
    match node:
        case ast.Constant(value):
            return type(value) in (str, int) and value != ""
        case ast.Tuple(items) | ast.List(items) | ast.Set(items):
            return bool(items) and all(map(_is_key, items))
        case ast.Call(ast.Name("date" | "to_date" | "timestamp"), items):
            return all(map(_is_key, items))
    return False


def _read(trees: Iterable[ast.expr], names: Sequence[str]) -> list[str] | None:
    found = [name for tree in trees for name in _references(tree, names)]
    return None if None in found else list(dict.fromkeys(filter(None, found)))


def _references(node: ast.AST, names: Sequence[str]) -> Iterator[str | None]:
    """Yields the columns that it reads from left to right, and None for the whole output."""
    match node:
        case ast.Name(name) if name in names:
            yield name
        case ast.Name("record"):
            yield "value" if list(names) == ["value"] else None
        case ast.Name(name) if column := find_column(name, names):
            yield column
        case ast.Name("key" | "value"):
            yield None
        case ast.Call(ast.Name(), arguments, keywords):
            yield from (
                each for part in (*arguments, *keywords) for each in _references(part, names)
            )
        case ast.Attribute(ast.Name("record"), name) if column := find_column(name, names):
            yield column
        case ast.Subscript(ast.Name("record"), index) if len(names) > 1:
            text = str(index.value) if isinstance(index, ast.Constant) else ast.unparse(index)
            yield find_column(text, names)
        case _:
            for child in ast.iter_child_nodes(node):
                yield from _references(child, names)
