"""Where in the source each recorded call stands."""

import ast
import functools
from collections import defaultdict
from collections.abc import Container, Iterator
from typing import NamedTuple

from ...analyzer.logical.invocations import CodeSpan
from ..program import Program
from ..sites import Kind, Module, Site

_CALLING = (ast.Call, ast.BinOp, ast.Compare, ast.UnaryOp, ast.Subscript, ast.Attribute)


class Place(NamedTuple):
    module: Module
    node: ast.expr

    @property
    def arguments(self) -> list[ast.expr]:
        if isinstance(self.node, ast.Call):
            return [*self.node.args, *(each.value for each in self.node.keywords)]
        return [each for each in ast.iter_child_nodes(self.node) if isinstance(each, ast.expr)]

    @property
    def operands(self) -> list[ast.expr]:
        """Its arguments, with the items of a list in its place."""
        return [item for each in self.arguments for item in getattr(each, "elts", [each])]

    def site(self, kind: Kind | None = None) -> Site:
        """Returns its site. That of a method leaves out a long chain of calls before it."""
        module, node = self.module, self.node
        own = module.operations.get(node)
        match node:
            case ast.Call(ast.Attribute(receiver)) if not _is_short(module, receiver):
                return module.method_site(node, kind or "call")
        return own if own and not kind else module.site(node, kind or "call")

    def sites(self) -> list[Site]:
        """Returns every site that a ranking may name it by."""
        return [self.site(), self.step(), *filter(None, [self.module.operations.get(self.node)])]

    def plain_parts(self, places: Container["Place"]) -> Iterator[ast.expr]:
        """Yields the Python expressions in it that are not among `places`, operands first."""
        for child in ast.iter_child_nodes(self.node):
            node = child.value if isinstance(child, ast.keyword) else child
            if isinstance(node, ast.expr) and (part := Place(self.module, node)) not in places:
                if not isinstance(node, ast.Lambda):
                    yield from part.plain_parts(places)
                yield node

    def step(self) -> Site:
        """Returns the site of a call of a frame's method, from that method's name on."""
        if isinstance(self.node, ast.Call) and isinstance(self.node.func, ast.Attribute):
            return self.module.method_site(self.node)
        return self.site()


class Places:
    def __init__(self, program: Program) -> None:
        self._program = program
        self._ending = functools.cache(self._index)

    def at(self, file: str, span: CodeSpan | None) -> Place | None:
        module = self._program.module(file)
        if not module or not span:
            return None
        for statement in module.strings:  # the call may be one of SQL
            if (statement.lineno, statement.col_offset) == (span.line, span.column):
                return Place(module, statement)
        nodes = self._ending(module).get((span.end_line, span.end_column), [])
        exact = [
            each for each in nodes if (each.lineno, each.col_offset) == (span.line, span.column)
        ]
        chained = [each for each in nodes if isinstance(each, ast.Call | ast.Attribute)]
        return next((Place(module, node) for node in [*exact, *chained]), None)

    @staticmethod
    def _index(module: Module) -> dict[tuple[int | None, int | None], list[ast.expr]]:
        found = defaultdict(list)
        for node in ast.walk(module.tree):
            if isinstance(node, _CALLING):
                found[node.end_lineno, node.end_col_offset].append(node)
        return found  # type: ignore[return-value]


def assigned(module: Module, name: ast.AST) -> list[ast.expr]:
    """Returns the value last assigned to the variable before this use of it, if there is one."""
    if not isinstance(name, ast.Name):
        return []
    bindings = module.scopes[name].owner(name.id).bindings.get(name.id, ())
    statements = [module.parents[each] for each in bindings if isinstance(each, ast.Name)]
    given = [each for each in statements if isinstance(each, ast.Assign)]
    earlier = given if len(statements) == 1 else [s for s in given if _is_before(s, name)]
    return [max(earlier, key=lambda each: each.lineno).value] if earlier else []


def _is_before(statement: ast.stmt, use: ast.expr) -> bool:
    return (statement.end_lineno or 0) < use.lineno


def _is_short(module: Module, receiver: ast.expr) -> bool:
    is_when = isinstance(receiver, ast.Call) and "when(" in module.code(receiver)
    return not is_when and "\n" not in module.code(receiver)
