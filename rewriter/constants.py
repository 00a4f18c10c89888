"""Values that functions read but do not compute.

They are made before the job runs, so a definition counts as an operation of its readers.
"""

import ast
import warnings
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from pathlib import PurePath
from typing import Any

from .scopes import Scope
from .sites import Kind, Module, Site
from .source import FunctionNode, Splice, parameters, spliced

_PURE_CALLS = frozenset({"dict", "float", "frozenset", "int", "list", "set", "tuple"})
_PURE_NODES = (
    *(ast.Constant, ast.Tuple, ast.List, ast.Set, ast.Dict, ast.BinOp, ast.UnaryOp, ast.Name),
    *(ast.Call, ast.keyword, ast.operator, ast.unaryop, ast.expr_context),
)


@dataclass(eq=False)
class Definition:
    """The only assignment to a variable or a class attribute, or a parameter's default."""

    module: Module
    target: ast.Name | ast.arg
    value: ast.expr
    uses: dict[str, "Definition"] = field(default_factory=dict)  # the constants in `value`
    is_constant: bool = False  # so that it can be evaluated without running the script
    reads: list[tuple[Module, ast.expr]] = field(default_factory=list)  # in functions

    @cached_property
    def site(self) -> Site:
        start, end = self.module.span(self.value)
        if not isinstance(self.module.parents[self.target], ast.Tuple):
            start, end = self.module.span(self.target)[0], self.module.grouped(self.value)[1]
        kind: Kind = "constant" if self.is_constant else "captured"
        return self.module.site(self.target, kind, (start, end))

    @cached_property
    def ancestry(self) -> list["Definition"]:
        """The constants that it is made from, and then itself."""
        earlier = (each for used in self.uses.values() for each in used.ancestry)
        return [*dict.fromkeys(earlier), self]

    def edited(self, splices: Iterable[Splice]) -> str:
        return spliced(self.module.code(self.value), splices, self.module.span(self.value)[0])

    def evaluate(self, edited: Mapping["Definition", str]) -> Any:
        """Returns a constant's value, with the text of some definitions replaced by `edited`."""
        names = {name: used.evaluate(edited) for name, used in self.uses.items()}
        return eval(f"({edited.get(self) or self.module.code(self.value)})", names)

    def is_computable(self, edited: Mapping["Definition", str]) -> bool:
        try:
            with warnings.catch_warnings(action="ignore"):
                self.evaluate(edited)
        except Exception:
            return False
        return True


class Constants:
    def __init__(self, modules: Iterable[Module]) -> None:
        self._modules = list(modules)
        self._definitions: dict[ast.AST, Definition | None] = {}
        self.read_by: dict[ast.AST, Definition] = {}
        self.by_site: dict[Site, Definition] = {}
        for module in self._modules:
            for node in module.walk(module.tree):
                self._note_read(module, node)

    def of_module(self, module: Module) -> dict[str, Definition]:
        """Returns the constants among a module's globals."""
        scope = module.scopes[module.tree]
        named = {name: self._named(module, scope, name) for name in scope.bindings}
        return {name: each for name, each in named.items() if each and each.is_constant}

    def _note_read(self, module: Module, node: ast.AST) -> None:
        if not (isinstance(node, ast.Name | ast.Attribute) and isinstance(node.ctx, ast.Load)):
            return
        function = module.scopes[node].function
        if not function or not (definition := self._definition_of(module, node)):
            return
        definition.reads.append((module, node))
        is_local = definition.module.scopes[definition.target].function is function
        if not is_local or isinstance(definition.target, ast.arg):
            self.read_by[node] = definition
            self.by_site.update((each.site, each) for each in definition.ancestry)

    def _definition_of(self, module: Module, node: ast.expr) -> Definition | None:
        match node:
            case ast.Name(name):
                return self._named(module, module.scopes[node].owner(name), name)
            case ast.Attribute(ast.Name(holder) | ast.Attribute(attr=holder), name):
                match module.scopes[node].owner(holder).bindings.get(holder):
                    case [ast.alias(imported)] if other := self._module_named(imported):
                        return self._named(other, other.scopes[other.tree], name)
                return self._class_attribute(module, node, holder, name)
        return None

    def _named(self, module: Module, scope: Scope, name: str, hops: int = 5) -> Definition | None:
        if scope.node is module.tree and module.other_cells:
            cells = (module, *module.other_cells)
            binding = [each for each in cells if name in each.scopes[each.tree].bindings]
            if len(binding) != 1:
                return None
            module, scope = binding[0], binding[0].scopes[binding[0].tree]
        match scope.bindings.get(name):
            case [ast.alias() as alias] if hops:
                origin = getattr(module.parents[alias], "module", None)
                if origin and (other := self._module_named(origin)):
                    return self._named(other, other.scopes[other.tree], alias.name, hops - 1)
            case [ast.Name() | ast.arg() as target]:
                return self._define(module, target)
        return None

    def _class_attribute(
        self, module: Module, read: ast.expr, holder: str, name: str
    ) -> Definition | None:
        found = self._attributes.get(name, [])
        if any(not isinstance(scope.node, ast.ClassDef) for _, scope in found):
            return None  # something assigns an attribute of that name
        if len(found) > 1:
            around = list(module.ancestors(read)) if holder in ("self", "cls") else []
            found = [
                (owner, scope)
                for owner, scope in found
                if scope.node in around or getattr(scope.node, "name", "") == holder
            ]
        return self._named(*found[0], name) if len(found) == 1 else None

    @cached_property
    def _attributes(self) -> dict[str, list[tuple[Module, Scope]]]:
        """Where attributes of each name are set."""
        found = defaultdict(list)
        for module in self._modules:
            for node, scope in module.scopes.items():
                if isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store):
                    found[node.attr].append((module, module.scopes[module.tree]))
                elif isinstance(node, ast.ClassDef) and not _has_fields(node):
                    scope = module.scopes[node.body[0]]
                    for name in scope.bindings:
                        found[name].append((module, scope))
        return found

    def _module_named(self, dotted: str) -> Module | None:
        return next((each for each in self._modules if dotted in import_names(each.path)), None)

    def _define(self, module: Module, target: ast.Name | ast.arg) -> Definition | None:
        if target not in self._definitions:
            self._definitions[target] = None  # for a value that names itself
            value = _assigned(module, target)
            if value and not isinstance(value, ast.Lambda):
                definition = Definition(module, target, value)
                self._analyse(definition)
                if definition.is_constant or isinstance(target, ast.Name):
                    self._definitions[target] = definition
        return self._definitions[target]

    def _analyse(self, definition: Definition) -> None:
        module, nodes = definition.module, list(ast.walk(definition.value))
        pure = all(isinstance(node, _PURE_NODES) for node in nodes)
        for node in nodes:
            if isinstance(node, ast.Call):
                pure &= isinstance(node.func, ast.Name) and node.func.id in _PURE_CALLS
            elif isinstance(node, ast.Name):
                used = self._definition_of(module, node)
                if used and used.is_constant and isinstance(used.target, ast.Name):
                    definition.uses[node.id] = used
                else:
                    is_shadowed = node.id in module.scopes[node].owner(node.id).bindings
                    pure &= node.id in _PURE_CALLS and not is_shadowed
        # An empty container is there to be filled.
        has_content = definition.uses or any(isinstance(node, ast.Constant) for node in nodes)
        definition.is_constant = pure and bool(has_content) and definition.is_computable({})


@lru_cache(maxsize=4096)
def import_names(path: str) -> tuple[str, ...]:
    """Returns the names under which the file could be imported."""
    parts = PurePath(path.removesuffix(".py").removesuffix("__init__")).parts[1:]
    return tuple(".".join(parts[start:]) for start in range(len(parts)))


def _assigned(module: Module, target: ast.Name | ast.arg) -> ast.expr | None:
    parent = module.parents[target]
    match parent, module.parents[parent]:
        case ast.Assign([_], value) | ast.AnnAssign(value=ast.expr() as value), _:
            return value
        case ast.Tuple(names), ast.Assign([_], ast.Tuple(values)) if len(names) == len(values):
            value = dict(zip(names, values, strict=True))[target]  # type: ignore[index]
            return None if any(isinstance(each, ast.Starred) for each in values) else value
        case ast.arguments(), function if isinstance(function, FunctionNode):
            given = function.args
            positional = parameters(function)[: len(given.posonlyargs) + len(given.args)]
            defaults: dict[ast.AST, ast.expr | None] = {
                **dict(zip(positional[::-1], given.defaults[::-1], strict=False)),
                **dict(zip(given.kwonlyargs, given.kw_defaults, strict=True)),
            }
            return defaults.get(target)
    return None


def _has_fields(node: ast.ClassDef) -> bool:
    """Whether its assignments may declare something other than constants, as a dataclass's do."""
    bases = " ".join(map(ast.unparse, node.bases))
    return bool(node.decorator_list) or any(kind in bases for kind in ("Enum", "Flag", "Tuple"))
