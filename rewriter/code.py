"""Finds the source of calls, functions and running instructions, and writes edits of it."""

import ast
import itertools
from collections.abc import Iterator
from dataclasses import dataclass
from types import CodeType, FunctionType, MethodType
from typing import Any

from ..analyzer.findings import Frame
from ..analyzer.steps import Call
from .edits.edit import Change, Edit, Kind
from .program import Program
from .sites import Module, Site
from .source import FunctionNode, Splice

Instruction = tuple[CodeType, int]  # and its offset


@dataclass(frozen=True)
class Code:
    """A node of one of the user's files."""

    module: Module
    node: Any

    @property
    def site(self) -> Site:
        return self.module.operations.get(self.node) or self.module.site(self.node, "value")

    @property
    def text(self) -> str:
        return self.module.code(self.node)

    @property
    def parent(self) -> "Code":
        return self.at(self.module.parents[self.node])

    def at(self, node: ast.AST) -> "Code":
        return Code(self.module, node)

    def within(self) -> Iterator["Code"]:
        return map(self.at, self.module.walk(self.node))

    def replaced(self, kind: Kind, text: str, swappable: bool = False) -> Edit:
        """Returns the edit that puts `text` in place of the expression or statement."""
        module, span = self.module, self.module.span(self.node)
        is_expression = isinstance(self.node, ast.expr)
        splice = module.replace(span, text) if is_expression else Splice(*span, text)
        return Change(kind, 1, (splice,)).at(module, self.site, swappable)


def of_site(program: Program, site: Site) -> Code | None:
    module = program.module(site.file)
    return Code(module, module.nodes[site]) if module and site in module.nodes else None


def of_node(program: Program, node: ast.AST) -> Code:
    return next(Code(module, node) for module in program.modules if node in module.parents)


def of_call(program: Program, call: Call) -> Code | None:
    site = program.site_of_call(call)
    return of_site(program, site) if site else None


def of_function(program: Program, function: object) -> Code | None:
    if isinstance(function, MethodType):
        function = function.__func__
    found = program.locate(function.__code__) if isinstance(function, FunctionType) else None
    return Code(*found) if found else None


def of_instruction(program: Program, instruction: Instruction) -> Code | None:
    """Returns the expression or statement that an instruction belongs to."""
    code, offset = instruction
    module = program.module(code.co_filename)
    line, end_line, column, end = next(itertools.islice(code.co_positions(), offset // 2, None))
    if module is None or line is None:
        return None
    for node in ast.walk(module.tree):
        if isinstance(node, ast.expr | ast.stmt) and not isinstance(node, ast.Expr):
            place = node.lineno, node.end_lineno, node.col_offset, node.end_col_offset
            if place == (line, end_line, column, end):
                return Code(module, node)
    site = program.site_of_frame(Frame(code.co_filename, "", line, column, end_line, end))
    return of_site(program, site) if site else None


def arguments(call: Code) -> list[Code]:
    return [call.at(each) for each in (*call.node.args, *(k.value for k in call.node.keywords))]


def method_site(program: Program, call: Call) -> list[Site]:
    """Returns a call without the chain before it, such as `join(weather)`, if it has source."""
    code = of_call(program, call)
    return [code.module.method_site(code.node)] if code else []


def results(function: Code) -> list[Code]:
    """Lists the expressions that a function returns."""
    node: FunctionNode = function.node
    if isinstance(node, ast.Lambda):
        return [function.at(node.body)]
    return [
        function.at(each.node.value)
        for each in function.within()
        if isinstance(each.node, ast.Return) and each.node.value
        if function.module.scopes[each.node].function is node
    ]


def in_functions(program: Program) -> Iterator[Code]:
    """Yields every node that is part of a function."""
    for module in program.modules:
        yield from (Code(module, node) for node, scope in module.scopes.items() if scope.function)


def place(program: Program, call: Call) -> str:
    return f"{call.method} at {program.relative(call.file)}:{call.line}"
