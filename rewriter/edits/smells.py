"""Scores whether an edit makes code look more or less like what a person means to write.

A fault tends to leave a name unread, a field read twice or an operand beside its own copy. So does
an edit that only fits the code to a test.
"""

import ast
import functools
import math
from collections import Counter
from dataclasses import dataclass, field

from ..sites import Module
from ..source import parameters, parse, spliced
from .edit import Edit

UNREAD = 1.5  # in the unit of `Edit.size`
IDLE = 1.5
CROSSED = 0.8
REVERSED = 0.2
UNADDED = 1.0  # for a reducer that joins two like fields by anything but `+`
FIELD = 0.4
TIDIEST = 2.2  # the most that an edit gains

REDUCING = {  # the positions of the arguments that merge two values
    **dict.fromkeys(("reduceByKey", "reduceByKeyLocally", "reduce", "treeReduce"), (0,)),
    **dict.fromkeys(("foldByKey", "fold"), (1,)),
    **dict.fromkeys(("aggregateByKey", "combineByKey", "aggregate", "treeAggregate"), (1, 2)),
}


@dataclass
class _Facts:
    reads: Counter[str] = field(default_factory=Counter)
    fields: Counter[str] = field(default_factory=Counter)  # such as `row[2]`
    smell: float = 0.0


class Smells:
    def __init__(self, module: Module) -> None:
        self._module = module
        self._facts = functools.cache(self._facts_of)
        self._by_span = {module.span(node): node for node in module.operations}

    def change(self, edit: Edit) -> float:
        """Returns how much worse the edit leaves the code: less than 0 if it tidies it."""
        module, node = self._module, self._around(edit)
        if node is None or module.operations[node].kind == "unpacking":  # which reads no name
            return 0.0
        text = spliced(module.code(node), edit.splices, module.span(node)[0])
        scope = module.scopes[node]
        try:
            tree = parse(text if isinstance(node, ast.stmt) else f"({text})")
        except SyntaxError:
            return 0.0
        old, new = self._facts(node), self._facts_in(tree, node)
        change = new.smell - old.smell
        for name in old.reads.keys() ^ new.reads.keys():
            owner = scope.owner(name)
            is_the_only = module.reads[owner, name] == old.reads[name]
            if is_the_only and name in owner.bindings and not name.startswith("_"):
                change += UNREAD if old.reads[name] else -UNREAD
        if scope.function:
            everywhere = self._facts(scope.function).fields
            edited = everywhere - old.fields + new.fields
            change += FIELD * (len(everywhere) - len(edited))
            if self.merges(node) and (pair := self._pair(node)):
                change += CROSSED * (_unpaired(edited, pair) - _unpaired(everywhere, pair))
            if isinstance(module.parents[node], ast.Return):
                results = self._results(scope.function)
                change += IDLE * ((results[text] > 0) - (results[module.code(node)] > 1))
        most = TIDIEST / 4 if edit.kind == "drop" else TIDIEST  # any smell goes with its code
        return change if change > 0 else most * math.tanh(change / most)

    def _around(self, edit: Edit) -> ast.AST | None:
        """Returns the operation that uses what the edit changes, or else the one it changes."""
        module = self._module
        node = self._by_span.get(module.extent(edit.site))
        if node is None:
            return None
        found = [node]
        for parent in module.ancestors(node):
            is_chained = isinstance(found[-1], ast.Subscript) and isinstance(parent, ast.Subscript)
            if parent not in module.operations or (len(found) > 1 and not is_chained):
                break
            found.append(parent)
        start, end = module.span(found[-1])
        return found[-1] if all(start <= s.start and s.end <= end for s in edit.splices) else None

    def _facts_of(self, node: ast.AST) -> _Facts:
        return self._facts_in(node, node)

    def _facts_in(self, tree: ast.AST, place: ast.AST) -> _Facts:
        return _facts(tree, self._pair(place), self.merges(place))

    def merges(self, node: ast.AST) -> bool:
        """Whether it is in a reducer."""
        function = self._module.scopes[node].function
        return function in self._reducers or getattr(function, "name", None) in self._reducers

    @functools.cached_property
    def _reducers(self) -> set[object]:
        """The lambdas that Spark is given to merge values, and the names of such functions."""
        return {
            getattr(reducer, "id", reducer)
            for call in self._module.operations
            if isinstance(call, ast.Call) and isinstance(call.func, ast.Attribute)
            for at, reducer in enumerate([*call.args, *(each.value for each in call.keywords)])
            if at in REDUCING.get(call.func.attr, ())
        }

    def _results(self, function: ast.AST) -> Counter[str]:
        """Counts the code of each result. Two that are the same make their condition idle."""
        returns = (each for each in ast.walk(function) if isinstance(each, ast.Return))
        return Counter(self._module.code(each.value) for each in returns if each.value)

    def _pair(self, node: ast.AST) -> list[str]:
        """Returns the parameters of the function around the node, if it has two."""
        function = self._module.scopes[node].function
        names = [each.arg for each in parameters(function)] if function else []
        return names if len(names) == 2 else []


def _facts(root: ast.AST, pair: list[str], merges: bool) -> _Facts:
    facts = _Facts()
    for node in ast.walk(root):
        match node:
            case ast.Name(name, ast.Load()):
                facts.reads[name] += 1
            case ast.Subscript(slice=ast.Constant()):
                facts.fields[_shape(node)] += 1
            case ast.expr() | ast.AugAssign():
                is_idle = _is_idle(node) or (merges and _is_one_sided(node, pair))
                facts.smell += IDLE * is_idle + _mismatch(node, pair)
                facts.smell += UNADDED * (merges and _is_unadded(node, pair))
    return facts


def _mismatch(node: ast.AST, pair: list[str]) -> float:
    """Scores an operation that does not pair like fields in the order of the parameters."""
    match node:
        case ast.BinOp(
            ast.Subscript(ast.Name(one), here), _, ast.Subscript(ast.Name(other), there)
        ) if one in pair and other in pair:
            is_crossed = one == other or _shape(here) != _shape(there)
            return CROSSED if is_crossed else REVERSED * (one == pair[1])
        case ast.BinOp(ast.Name(one), _, ast.Name(other)):
            return REVERSED * ([other, one] == pair)
    return 0.0


def _unpaired(fields: Counter[str], pair: list[str]) -> int:
    """Counts the fields read on one side only, unless a side has none, as in a fold."""
    one, other = ({f[len(name) :] for f in fields if f.startswith(f"{name}[")} for name in pair)
    return len(one ^ other) if one and other else 0


def _is_one_sided(node: ast.AST, pair: list[str]) -> bool:
    """Whether it joins two fields of the same value, and so merges nothing."""
    match node:
        case ast.BinOp(ast.Subscript(ast.Name(one)), _, ast.Subscript(ast.Name(other))):
            return one == other and one in pair
    return False


def _is_unadded(node: ast.AST, pair: list[str]) -> bool:
    if not isinstance(node, ast.BinOp) or isinstance(node.op, ast.Add | ast.BitOr):
        return False
    holders = (getattr(side, "value", side) for side in (node.left, node.right))
    return all(getattr(holder, "id", None) in pair for holder in holders)


def _shape(node: ast.AST) -> str:
    match node:
        case ast.Name(name):
            return name
        case ast.Subscript(holder, ast.Constant(index)):
            return f"{_shape(holder)}[{index!r}]"
    return ast.dump(node)


def _is_idle(node: ast.AST) -> bool:
    """Whether the operation does nothing, or gives the same whatever its operands hold."""
    match node:
        case ast.BinOp(left, ast.Mult(), right):
            return not {0, 1}.isdisjoint(map(_number, (left, right)))
        case ast.BinOp(left, ast.Add() | ast.Sub(), right):
            return _number(right) == 0 or _repeats([left, right])
        case ast.BinOp(left, _, right):
            return _number(right) in (0, 1) or _number(left) == 0 or _repeats([left, right])
        case ast.AugAssign(_, ast.Mult() | ast.Div() | ast.FloorDiv(), value):
            return _number(value) in (0, 1)
        case ast.AugAssign(value=value):
            return _number(value) == 0
        case ast.Call(ast.Name("float"), [ast.BinOp(op=ast.Div())]):
            return True
        case ast.IfExp(_, body, otherwise):
            return _repeats([body, otherwise])
        case ast.Compare(left, _, others):
            return _repeats([left, *others])
        case ast.BoolOp(values=items) | ast.Call(args=items) | ast.Tuple(items, ast.Load()):
            return _repeats([item for item in items if not isinstance(item, ast.Constant)])
    return False


def _number(node: ast.AST) -> float | None:
    match node:
        case ast.Constant(int() | float() as value) if not isinstance(value, bool):
            return value
        case ast.UnaryOp(ast.USub(), ast.Constant(0)):
            return 0
    return None


def _repeats(nodes: list[ast.expr]) -> bool:
    return len(nodes) > len(set(map(type, nodes))) and len(set(map(_shape, nodes))) < len(nodes)
