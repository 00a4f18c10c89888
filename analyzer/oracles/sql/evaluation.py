"""Evaluates a syntax tree by SQL's rules, in which None is null."""

import ast
import inspect
import itertools
import operator
from collections.abc import Callable, Iterable, Iterator, Mapping
from decimal import Decimal
from typing import Any

from ...display import show
from ...fields import columns
from . import values
from .functions import COALESCING, FUNCTIONS, Function, among, element, strict
from .values import SqlError

Scope = Mapping[str, Any]
Evaluator = Callable[[Scope], Any]

FEWEST_PLACES = 6  # that Spark keeps of a product or a quotient of decimals
CONSTANTS = {"null": None, "true": True, "false": False}
_ARITHMETIC: dict[type, Function] = {
    ast.Add: values.add,
    ast.Sub: values.subtract,
    ast.Mult: values.multiply,
    ast.Div: values.divide,
    ast.Mod: values.remainder,
}
_ORDERS = {
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
}


def condition(tree: ast.expr) -> Callable[[Scope], bool | None]:
    """Returns a function of the names that an output has. Both may raise `SqlError`."""
    evaluate = expression(tree)
    return lambda scope: _truth(evaluate(scope))


def expression(tree: ast.expr) -> Evaluator:
    """Returns such a function for a value of any type.

    How Spark rounds decimals depends on their declared types, which values do not show. So the
    answer counts only if it is the same with the fewest places as with all.
    """
    rounds = any(isinstance(node, ast.Mult | ast.Div) for node in ast.walk(tree))
    exact, rounded = _Compiler(False).compile(tree), _Compiler(True).compile(tree)
    names = set(variables(tree))

    def evaluate(scope: Scope) -> Any:
        known = {name: _variable(scope, name) for name in names}
        answer = exact(known)
        if rounds and rounded(known) != answer and answer == answer:
            raise SqlError("the answer depends on how Spark rounds decimals; use round()")
        return answer

    return evaluate


def variables(tree: ast.expr) -> Iterator[str]:
    """Yields the names that it reads, but not those of functions."""
    called = {node.func for node in ast.walk(tree) if isinstance(node, ast.Call)}
    return (node.id for node in ast.walk(tree) if isinstance(node, ast.Name) and node not in called)


def _spelling(name: str, names: Iterable[str]) -> str | None:
    return next((each for each in names if each.lower() == name.lower()), None)


def _variable(scope: Scope, name: str) -> Any:
    if (found := name if name in scope else _spelling(name, scope)) is not None:
        return _plain(scope[found])
    if name.lower() in CONSTANTS:
        return CONSTANTS[name.lower()]
    raise NameError(f"there is no column `{name}`")


def _plain(value: Any) -> Any:
    """Returns a NumPy scalar as Python's."""
    return value.item() if type(value).__module__ == "numpy" and not value.ndim else value


def _field(value: Any, key: Any) -> Any:
    if isinstance(value, Mapping) or not isinstance(key, str):
        return _plain(element(value, key))
    if isinstance(value, list):
        return [None if each is None else _field(each, key) for each in value]
    if (name := _spelling(key, fields := columns(value))) is None:
        raise SqlError(f"{show(value, 60)} has no field `{key}`")
    return _plain(fields[key if key in fields else name])


def _truth(value: Any) -> bool | None:
    if value is None or isinstance(value, bool):
        return value
    raise SqlError(f"{show(value, 60)} is neither true nor false")


def _connected(operands: list[Evaluator], decisive: bool) -> Evaluator:
    """Returns OR if true is decisive, and AND if false is."""

    def evaluate(scope: Scope) -> bool | None:
        answer: bool | None = not decisive
        for operand in operands:
            if (truth := _truth(operand(scope))) is decisive:
                return decisive
            answer = None if truth is None else answer
        return answer

    return evaluate


_negation = strict(lambda truth: not _truth(truth))


class _Compiler:
    def __init__(self, rounds: bool) -> None:
        self._rounds = rounds

    def compile(self, node: ast.expr) -> Evaluator:
        match node:
            case ast.Constant(value):
                return lambda _: value
            case ast.Name(name):
                return operator.itemgetter(name)
            case ast.Tuple(items) | ast.List(items) | ast.Set(items):
                return self._call(lambda *each: each, *items)
            case ast.Attribute(struct, name):
                return self._call(strict(_field), struct, ast.Constant(name))
            case ast.Subscript(collection, key):
                return self._call(strict(_field), collection, key)
            case ast.BoolOp(connective, operands):
                return _connected(list(map(self.compile, operands)), isinstance(connective, ast.Or))
            case ast.UnaryOp(ast.Not(), operand):
                return self._call(_negation, operand)
            case ast.UnaryOp(ast.USub(), operand):
                return self._call(strict(values.multiply), operand, ast.Constant(-1))
            case ast.BinOp(left, operation, right) if type(operation) in _ARITHMETIC:
                return self._call(strict(self._arithmetic(operation)), left, right)
            case ast.Compare(left, comparisons, others):
                pairs = zip(comparisons, itertools.pairwise([left, *others]), strict=True)
                links = [self._comparison(each, *operands) for each, operands in pairs]
                return links[0] if len(links) == 1 else _connected(links, False)
            case ast.IfExp():
                test, then, otherwise = map(self.compile, (node.test, node.body, node.orelse))
                return lambda scope: (then if _truth(test(scope)) else otherwise)(scope)
            case ast.Call(ast.Name(name), arguments, []):
                return self._function(name.lower(), arguments)
        raise SqlError(f"`{ast.unparse(node)}` is not supported")

    def _call(self, function: Function, *arguments: ast.expr) -> Evaluator:
        operands = list(map(self.compile, arguments))
        return lambda scope: function(*[operand(scope) for operand in operands])

    def _arithmetic(self, operation: ast.operator) -> Function:
        function = _ARITHMETIC[type(operation)]

        def rounded(left: Any, right: Any) -> Any:
            result = function(left, right)
            if not isinstance(result, Decimal):
                return result
            short = values.to_decimal(result, FEWEST_PLACES)
            return result if short == result else short

        return rounded if self._rounds and isinstance(operation, ast.Mult | ast.Div) else function

    def _comparison(self, comparison: ast.cmpop, left: ast.expr, right: ast.expr) -> Evaluator:
        match comparison, right:
            case ast.NotIn() | ast.IsNot(), _:
                opposite = ast.In() if isinstance(comparison, ast.NotIn) else ast.Is()
                return self._call(_negation, ast.Compare(left, [opposite], [right]))
            case ast.In(), ast.Tuple() | ast.List() | ast.Set():
                return self._call(among, left, right)
            case ast.In(), ast.Constant():
                return self._call(among, left, ast.Tuple([right]))
            case ast.Is(), ast.Constant(None):
                return self._call(lambda value: value is None, left)
            case ast.Is(), ast.Constant(bool(truth)):
                return self._call(lambda value: _truth(value) is truth, left)
        if not (holds := _ORDERS.get(type(comparison))):
            written = ast.unparse(ast.Compare(left, [comparison], [right]))
            raise SqlError(f"`{written}` is not supported")
        return self._call(strict(lambda a, b: holds(values.order(a, b), 0)), left, right)

    def _function(self, name: str, arguments: list[ast.expr]) -> Evaluator:
        if name in COALESCING:
            operands = list(map(self.compile, arguments))
            return lambda scope: next(
                (value for operand in operands if (value := operand(scope)) is not None), None
            )
        if name not in FUNCTIONS:
            raise SqlError(f"the function `{name}` is not supported")
        try:
            inspect.signature(FUNCTIONS[name]).bind(*arguments)
        except TypeError:
            raise SqlError(f"`{name}` is not supported with {len(arguments)} arguments") from None
        return self._call(FUNCTIONS[name], *arguments)
