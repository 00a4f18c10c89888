"""Plans the probes of a function: which expressions to wrap, and what each wrapper tells.

A tap is one wrapper. It is handed a value that Python has computed as usual and hands it back,
so evaluation order, scopes and frames stay as they are.
"""

import ast
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Literal

from ..constants import Constants
from ..scopes import Comprehension, Scope, bound_name
from ..sites import Module, Site
from ..source import FunctionNode, is_literal, parameters

Role = Literal["read", "operate", "truth", "branch", "bind", "store", "give"]
Variable = tuple[Scope, str]
Pattern = Variable | list["Pattern"] | None  # the variables that an assignment sets

_EXITS = (ast.Return, ast.Break, ast.Continue, ast.Raise, ast.Assert)
_CAN_RAISE = (ast.BinOp, ast.UnaryOp, ast.Compare, ast.Subscript, ast.Attribute, ast.Call)


@dataclass(eq=False)
class Body:
    """The function that a tap is in."""

    module: Module
    node: FunctionNode
    parameters: list[Variable]


@dataclass(eq=False)
class Tap:
    role: Role
    node: ast.AST
    body: Body
    guards: Sequence["Tap"]  # the branches that decide whether it runs
    operands: list["Tap"]
    site: Site | None = None
    outcomes: Sequence[Site] = ()  # of a branch: when false, and when true
    definitions: Sequence[Site] = ()  # of the constant that it reads
    variable: Variable | None = None  # that it reads
    targets: list[Pattern] = field(default_factory=list)  # that it sets, or decides about
    starts: "Tap | None" = None  # the operation whose last operand it is
    lasting: bool = False  # a branch that can leave early; a loop's binding
    mutates: bool = False  # a call made for its effect


class TapPlanner:
    """Fills `wraps` with the taps around each expression, innermost first."""

    def __init__(self, module: Module, constants: Constants) -> None:
        self.module = module
        self.constants = constants
        self.wraps: dict[ast.AST, list[Tap]] = defaultdict(list)
        self._guards: tuple[Tap, ...] = ()
        self._body: Body

    def plan(self, function: FunctionNode) -> None:
        """Plans the taps of a function, but not of the functions nested in it."""
        names = [self._variable(each, each.arg) for each in parameters(function)]
        self._body = Body(self.module, function, names)
        if isinstance(function, ast.Lambda):
            self._give(function.body)
        else:
            self._statements(function.body)

    def _statements(self, nodes: Iterable[ast.AST]) -> None:
        for node in nodes:
            self._statement(node)

    def _statement(self, node: ast.AST) -> None:
        match node:
            case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef() | ast.Delete():
                pass
            case ast.Return(ast.expr() as value):
                self._give(value)
            case ast.Assign(targets, value):
                self._bind(value, targets)
            case ast.AnnAssign(target, value=value) | ast.withitem(value, ast.expr() as target):
                if value:
                    self._bind(value, [target])
            case ast.AugAssign():
                self._augment(node)
            case ast.For(target, items, body, rest) | ast.AsyncFor(target, items, body, rest):
                self._bind(items, [target]).lasting = True
                self._statements(body + rest)
            case ast.If(test, body, rest) | ast.While(test, body, rest):
                with self._guarded(test, body + rest):
                    self._statements(body + rest)
            case ast.Assert(test):
                with self._guarded(test, [node]):
                    pass
            case ast.Match(subject, cases):
                self._match(subject, cases)
            case ast.Expr(value):
                if (tap := self._expression(value)) and isinstance(value, ast.Call):
                    tap.mutates = True
            case ast.expr():
                self._expression(node)
            case _:
                self._statements(self.module.children(node))

    def _expression(self, node: ast.AST, is_tested: bool = False) -> Tap | None:
        """Plans the taps of an expression and returns the outermost, if it needs any."""
        site = self.module.operations.get(node)
        match node:
            case ast.Lambda():
                return None
            case ast.Name(name):
                tap = self._tap("read", node, [], site)
                tap.variable = self._variable(node, name)
                return tap
            case _ if is_literal(node):
                return self._tap("operate", node, [], site) if site else None
            case ast.NamedExpr(target, value):
                return self._bind(value, [target])
            case ast.Yield(value) | ast.YieldFrom(value):
                if value:
                    self._give(value).lasting = True
                return None
            case ast.IfExp(test, body, orelse):
                with self._guarded(test):
                    arms = [self._expression(arm) for arm in (body, orelse)]
                    return self._tap("operate", node, arms)
            case ast.BoolOp(values=values) if is_tested:
                return self._tap("operate", node, map(self._truth, values), site)
            case ast.UnaryOp(ast.Not(), operand) if is_tested:
                return self._tap("operate", node, [self._truth(operand)], site)
            case _ if isinstance(node, Comprehension):
                return self._comprehension(node)
        tap = self._tap("operate", node, self._operands(node), site)
        if tap.operands and isinstance(node, _CAN_RAISE):
            tap.operands[-1].starts = tap
        return tap

    def _operands(self, node: ast.AST) -> list[Tap | None]:
        found: list[Tap | None] = []
        for child in self.module.children(node):
            is_part = isinstance(child, ast.Slice | ast.Starred | ast.keyword | ast.FormattedValue)
            is_path = isinstance(child, ast.Attribute | ast.Tuple)  # a method, or several indices
            if is_part or (is_path and child not in self.module.operations):
                found += self._operands(child)
            elif isinstance(child, ast.expr):
                found.append(self._expression(child))
        return found

    def _comprehension(self, node: Comprehension) -> Tap:
        guards, sources = self._guards, []
        for clause in node.generators:
            sources.append(self._bind(clause.iter, [clause.target]))
            sources[-1].lasting = True
            for test in clause.ifs:
                self._guards += self._branch(test, ())
        if isinstance(node, ast.GeneratorExp):
            self._give(node.elt).lasting = True
            tap = sources[0]
        else:
            parts = [node.key, node.value] if isinstance(node, ast.DictComp) else [node.elt]
            items = [*sources, *map(self._expression, parts)]
            tap = self._tap("operate", node, items, self.module.operations.get(node))
        self._guards = guards
        return tap

    def _bind(self, value: ast.expr, targets: Sequence[ast.expr]) -> Tap:
        tap = self._tap("bind", value, [self._expression(value)])
        tap.targets = [self._pattern(target) for target in targets]
        for target in targets:
            if isinstance(target, ast.Tuple | ast.List):
                tap.site = self.module.operations.get(target)
            for place in _places(target):
                if held := [each for each in self._operands(place) if each]:
                    site = self.module.operations.get(place)
                    self._tap("store", held[-1].node, [*held, tap], site)
        return tap

    def _augment(self, node: ast.AugAssign) -> None:
        site = self.module.operations[node]
        if isinstance(node.target, ast.Name):
            tap = self._tap("bind", node.value, [self._expression(node.value)], site)
            tap.variable = self._variable(node.target, node.target.id)
            tap.targets = [tap.variable]
        else:
            operands = [*self._operands(node.target), self._expression(node.value)]
            self._tap("store", node.value, operands, site)

    def _match(self, subject: ast.expr, cases: list[ast.match_case]) -> None:
        tap = self._bind(subject, [])
        tap.targets = [*self._assigned(case.pattern for case in cases)]
        for case in cases:
            with self._guarded(case.guard, case.body):
                self._guards += (tap,)
                self._statements(case.body)

    def _give(self, value: ast.expr) -> Tap:
        return self._tap("give", value, [self._expression(value)])

    def _truth(self, node: ast.expr) -> Tap:
        """Converts an operand to a bool here, so that its `__bool__` is not called twice."""
        return self._tap("truth", node, [self._expression(node, is_tested=True)])

    @contextmanager
    def _guarded(self, test: ast.expr | None, governed: Sequence[ast.AST] = ()) -> Iterator[None]:
        guards = self._guards
        self._guards += self._branch(test, governed)
        yield
        self._guards = guards

    def _branch(self, test: ast.expr | None, governed: Sequence[ast.AST]) -> tuple[Tap, ...]:
        if test is None or test not in self.module.branches:
            return ()
        tap = self._tap("branch", test, [self._expression(test, is_tested=True)])
        tap.outcomes = self.module.branches[test]
        tap.targets = [*self._assigned(governed)]
        tap.lasting = any(isinstance(each, _EXITS) for node in governed for each in ast.walk(node))
        return (tap,)

    def _assigned(self, nodes: Iterable[ast.AST]) -> set[Variable]:
        inside = (each for node in nodes for each in ast.walk(node))
        return {self._variable(each, name) for each in inside if (name := bound_name(each))}

    def _pattern(self, target: ast.expr) -> Pattern:
        match target:
            case ast.Name(name):
                return self._variable(target, name)
            case ast.Starred(inner):
                return [self._pattern(inner), None]  # takes no single part of a tuple
            case ast.Tuple(items) | ast.List(items):
                return [self._pattern(item) for item in items]
        return None

    def _variable(self, node: ast.AST, name: str) -> Variable:
        return self.module.scopes[node].owner(name), name

    def _tap(
        self, role: Role, node: ast.AST, operands: Iterable[Tap | None], site: Site | None = None
    ) -> Tap:
        tap = Tap(role, node, self._body, self._guards, [each for each in operands if each], site)
        if role in ("read", "operate") and (definition := self.constants.read_by.get(node)):
            tap.definitions = [each.site for each in definition.ancestry]
        self.wraps[node].append(tap)
        return tap


def _places(target: ast.expr) -> Iterator[ast.expr]:
    """Yields the items and attributes that an assignment sets."""
    if isinstance(target, ast.Tuple | ast.List):
        for item in target.elts:
            yield from _places(item)
    elif isinstance(target, ast.Subscript | ast.Attribute):
        yield target
