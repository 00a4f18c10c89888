"""Reads a check in a job's code, such as `assert bad.count() == 0`, for the rows it forbids."""

import ast
from collections.abc import Iterator
from typing import NamedTuple

_GIVING_ROWS = ("count", "collect", "take", "head", "first")  # each is true if there are any
_EMPTY = ("0", "[]", "None")


class Assertion(NamedTuple):
    line: int
    calls: list[ast.Attribute]  # the methods of actions whose frames it wants empty, or smaller


def assertion_at(tree: ast.Module, line: int) -> Assertion | None:
    """Takes the line of an `assert`, or of a statement by which an `if` ends the job."""
    around = [
        each
        for each in ast.walk(tree)
        if isinstance(each, ast.stmt) and each.lineno <= line <= (each.end_lineno or 0)
    ]
    scope = next((e for e in reversed(around) if isinstance(e, ast.FunctionDef)), tree)
    for statement in (e for e in reversed(around) if isinstance(e, ast.Assert | ast.If)):
        passes_if = isinstance(statement, ast.Assert) or line > (statement.body[-1].end_lineno or 0)
        if calls := list(_Reader(scope).forbidden(statement.test, passes_if)):
            return Assertion(statement.lineno, calls)
    return None


class _Reader:
    def __init__(self, scope: ast.AST) -> None:
        self._scope = scope

    def forbidden(self, test: ast.expr, passes_if: bool) -> Iterator[ast.Attribute]:
        match self._resolved(test):
            case ast.UnaryOp(ast.Not(), operand):
                yield from self.forbidden(operand, not passes_if)
            case ast.BoolOp(_, operands):
                yield from (e for each in operands for e in self.forbidden(each, passes_if))
            case ast.Call(ast.Attribute(attr="isEmpty") as method):
                yield from [method] * passes_if
            case ast.Compare(left, [ast.Lt() | ast.LtE()], [right]):
                yield from self._counted(left if passes_if else right)
            case ast.Compare(left, [ast.Gt() | ast.GtE()], [right]):
                yield from self._counted(right if passes_if else left)
            case ast.Compare(left, [operator], [right]):
                is_equality = isinstance(operator, ast.Eq | ast.Is)
                for own, other in (left, right), (right, left):
                    if is_equality == passes_if and ast.unparse(self._resolved(other)) in _EMPTY:
                        yield from self._counted(own)
            case amount if not passes_if:
                yield from self._counted(amount)

    def _counted(self, amount: ast.expr) -> Iterator[ast.Attribute]:
        """Yields the action whose rows make the amount grow."""
        match self._resolved(amount):
            case ast.Call(ast.Attribute(attr=name) as method) if name in _GIVING_ROWS:
                yield method
            case ast.Call(ast.Name("len"), [rows]) | ast.BinOp(rows, ast.Div()):
                yield from self._counted(rows)

    def _resolved(self, node: ast.expr) -> ast.expr:
        """Returns what a variable was last given before that use, or else the node."""
        if isinstance(node, ast.NamedExpr):
            return node.value
        given = [
            each
            for each in ast.walk(self._scope)
            if isinstance(each, ast.Assign) and (each.end_lineno or 0) < node.lineno
            if isinstance(node, ast.Name) and ast.unparse(each.targets[0]) == node.id
        ]
        return self._resolved(max(given, key=lambda each: each.lineno).value) if given else node
