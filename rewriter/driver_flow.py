"""Tells which Spark calls' results an expression of the driver may be computed from.

It goes by names and ignores the order of statements, so the values have to bear its answer out.
"""

import ast
from collections import defaultdict
from collections.abc import Container, Hashable, Iterable, Iterator

from .sites import Module


class DriverFlow:
    def __init__(self, modules: Iterable[Module], calls: Container[ast.AST]) -> None:
        """`calls` are those of Spark. What goes into one is a matter for lineage."""
        modules = list(modules)
        self._calls = calls
        self._scopes = {node: scope for each in modules for node, scope in each.scopes.items()}
        nodes = [node for each in modules for node in ast.walk(each.tree)]
        self._functions: dict[str, list[ast.FunctionDef]] = defaultdict(list)
        for node in nodes:
            if isinstance(node, ast.FunctionDef):
                self._functions[node.name].append(node)
            elif isinstance(node, ast.ClassDef):
                own = (each for each in node.body if isinstance(each, ast.FunctionDef))
                self._functions[node.name] += (each for each in own if each.name == "__init__")
        self._given: dict[Hashable, list[ast.AST]] = defaultdict(list)
        for variable, value in (each for node in nodes for each in self._assignments(node)):
            self._given[variable].append(value)

    def behind(self, nodes: Iterable[ast.AST]) -> set[ast.AST]:
        pending = list(nodes)
        seen = set(pending)
        while pending:
            if (node := pending.pop()) not in self._calls:
                earlier = {*ast.iter_child_nodes(node), *self._given.get(self._variable(node), ())}
                pending += earlier - seen
                seen |= earlier
        return {each for each in seen if each in self._calls}

    def _variable(self, node: ast.AST) -> Hashable:
        """Globals and attributes are known by their name alone, whichever module has them."""
        if isinstance(node, ast.Name) and node in self._scopes:
            return self._scopes[node].owner(node.id).function, node.id
        return (None, node.attr) if isinstance(node, ast.Attribute) else None

    def _assignments(self, node: ast.AST) -> Iterator[tuple[Hashable, ast.AST]]:
        match node:
            case ast.Assign(targets, value):
                yield from ((each, value) for target in targets for each in self._changed(target))
            case (
                ast.AugAssign(target, _, value)
                | ast.AnnAssign(target, _, ast.expr() as value)
                | ast.NamedExpr(target, value)
                | ast.For(target, value)
                | ast.comprehension(target, value)
            ):
                yield from ((each, value) for each in self._changed(target))
            case ast.Expr(ast.Call(ast.Attribute(target), values) as call):  # such as `append`
                changed = self._changed(target) if call not in self._calls else ()
                yield from ((each, value) for each in changed for value in values)
            case ast.Return(ast.expr() as value) | ast.Yield(ast.expr() as value):
                if name := getattr(self._scopes[value].function, "name", None):
                    yield (None, name), value
            case ast.Call(ast.Name(name) | ast.Attribute(attr=name)):
                for function in self._functions.get(name, ()):
                    yield from (((function, each), value) for each, value in _bound(function, node))

    def _changed(self, target: ast.expr) -> Iterator[Hashable]:
        match target:
            case ast.Tuple(parts) | ast.List(parts):
                yield from (each for part in parts for each in self._changed(part))
            case ast.Subscript(whole) | ast.Starred(whole):
                yield from self._changed(whole)
            case ast.Name() | ast.Attribute():
                yield self._variable(target)


def _bound(function: ast.FunctionDef, call: ast.Call) -> Iterator[tuple[str, ast.expr]]:
    names = [each.arg for each in (*function.args.posonlyargs, *function.args.args)]
    yield from zip((e for e in names if e not in ("self", "cls")), call.args, strict=False)
    yield from ((each.arg, each.value) for each in call.keywords if each.arg)
