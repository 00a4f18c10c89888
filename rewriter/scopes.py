"""Which variable each name in a file means."""

import ast
from collections import defaultdict
from dataclasses import dataclass, field

from .source import FunctionNode, parameters

Comprehension = ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp


@dataclass(eq=False)
class Scope:
    node: ast.AST
    parent: "Scope | None"
    bindings: dict[str, list[ast.AST]] = field(default_factory=lambda: defaultdict(list))
    globals: set[str] = field(default_factory=set)
    nonlocals: set[str] = field(default_factory=set)

    @property
    def function(self) -> FunctionNode | None:
        """The innermost function that this scope is, or is in."""
        if isinstance(self.node, FunctionNode):
            return self.node
        return self.parent.function if self.parent else None

    def owner(self, name: str) -> "Scope":
        """Returns the scope of the variable that `name` means here: the module's for a builtin."""
        scope, is_global = self, False
        while scope.parent:
            if scope is self or not isinstance(scope.node, ast.ClassDef):
                is_global = is_global or name in scope.globals
                if name in scope.bindings and not is_global:
                    break
            scope = scope.parent
        return scope


def find_scopes(tree: ast.Module) -> dict[ast.AST, Scope]:
    """Returns the scope in which each node is evaluated."""
    scopes: dict[ast.AST, Scope] = {}
    bound: list[tuple[Scope, str, ast.AST]] = []
    pending: list[tuple[ast.AST, Scope]] = [(tree, Scope(tree, None))]
    while pending:
        node, scope = pending.pop()
        scope = scopes.setdefault(node, scope)
        match node:
            case ast.Global(names):
                scope.globals.update(names)
            case ast.Nonlocal(names):
                scope.nonlocals.update(names)
            case ast.NamedExpr(target):
                outer = scope
                while isinstance(outer.node, Comprehension) and outer.parent:
                    outer = outer.parent
                scopes[target] = outer
        if name := bound_name(node):
            bound.append((scope, name, node))
        inner = scope
        if isinstance(node, Comprehension):
            scopes[node.generators[0].iter] = scope
            inner = Scope(node, scope)
        elif isinstance(node, FunctionNode | ast.ClassDef):
            inside: list[ast.AST] = [*node.body] if isinstance(node.body, list) else [node.body]
            inside += parameters(node) if isinstance(node, FunctionNode) else []
            scopes.update(dict.fromkeys(inside, Scope(node, scope)))
        pending += [(child, inner) for child in ast.iter_child_nodes(node)]

    def is_shared(binding: tuple[Scope, str, ast.AST]) -> bool:
        scope, name, _ = binding
        return name in scope.globals or name in scope.nonlocals

    for binding in sorted(bound, key=is_shared):
        scope, name, node = binding
        (scope.owner(name) if is_shared(binding) else scope).bindings[name].append(node)
    return scopes


def bound_name(node: ast.AST) -> str | None:
    match node:
        case ast.Name(name, ast.Store() | ast.Del()) | ast.arg(name):
            return name
        case ast.alias(name, alias):
            return alias or name.partition(".")[0]
        case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
            return node.name
        case ast.ExceptHandler() | ast.MatchAs() | ast.MatchStar():
            return node.name
        case ast.MatchMapping():
            return node.rest
    return None
