"""Faults injected mechanically into a correct job. Nothing here comes from the repair search.

A small fault is undone by one edit of an operator, constant, name or the like. A structural one
loses code or gains some, and lies outside what a search of small edits is meant to find.
"""

import ast
import re
from collections.abc import Iterator
from contextlib import suppress
from copy import deepcopy
from dataclasses import dataclass
from itertools import chain, takewhile
from typing import Any

from corpus import Fault, Subject

from .spans import Span, Target, spans_of

STRUCTURAL = ("lost term", "lost call", "lost branch", "extra term", "other text")

OPERATORS: dict[type, list[type]] = {
    ast.Add: [ast.Sub, ast.Mult],
    ast.Sub: [ast.Add],
    ast.Mult: [ast.Add, ast.Div],
    ast.Div: [ast.Mult, ast.FloorDiv],
    ast.FloorDiv: [ast.Div, ast.Mod],
    ast.And: [ast.Or],
    ast.Or: [ast.And],
    ast.Lt: [ast.LtE, ast.Gt],
    ast.LtE: [ast.Lt, ast.Gt],
    ast.Gt: [ast.GtE, ast.Lt],
    ast.GtE: [ast.Gt, ast.Lt],
    ast.Eq: [ast.NotEq],
    ast.NotEq: [ast.Eq],
    ast.In: [ast.NotIn],
    ast.Is: [ast.IsNot],
}
SIBLINGS = {
    "min": "max",
    "max": "min",
    "sum": "max",
    "avg": "sum",
    "int": "float",
    "floor": "ceil",
    "lower": "upper",
    "strip": "lstrip",
    "rstrip": "lstrip",
    "endswith": "startswith",
    "join": "leftOuterJoin",
    "leftOuterJoin": "join",
}
SIBLINGS |= {name.upper(): SIBLINGS[name].upper() for name in ("min", "max", "sum", "avg")}
QUERY = re.compile(r'\.sql\("""(.*?)"""', re.DOTALL)
LIKE_PYTHON = re.compile(r"\w+\((?:[^()]|\([^()]*\))*\)|\w+ [<>]=? \w+")
OPERATIONS = (
    *(ast.UnaryOp, ast.BinOp, ast.BoolOp, ast.Compare),
    *(ast.Subscript, ast.Call, ast.IfExp, ast.AugAssign),
)


@dataclass(frozen=True)
class Mutant:
    kind: str
    fault: Fault
    target: Target


def mutants(subject: Subject) -> Iterator[Mutant]:
    """Each distinct mutant that is no known fault, in source order. Some change no output."""
    known = [subject.sources(fault)[fault.file] for fault in subject.faults]
    seen = {ast.dump(ast.parse(source)) for source in [*known, *subject.sources().values()]}
    for file, source in subject.sources().items():
        for kind, mutated, target in chain(_in_python(file, source), _in_sql(file, source)):
            if (tree := ast.dump(ast.parse(mutated))) not in seen:
                seen.add(tree)
                name = f"{kind.replace(' ', '-')}-{len(seen)}"
                code = mutated[target.operation.start : target.operation.end]
                yield Mutant(kind, Fault(name, source, mutated, file, code), target)


def _in_python(file: str, source: str) -> Iterator[tuple[str, str, Target]]:
    for node, scope in _nodes(ast.parse(source), []):
        for kind, replacement in _changes(node, scope):
            yield kind, *_applied(kind, file, source, node, replacement)


def _in_sql(file: str, source: str) -> Iterator[tuple[str, str, Target]]:
    """In those calls and comparisons of a query that are Python too."""
    for query in QUERY.finditer(source):
        for found in LIKE_PYTHON.finditer(source, *query.span(1)):
            start, end = found.span()
            with suppress(SyntaxError):
                for kind, mutated, target in _in_python(file, found[0]):
                    spans = (each.moved(start) for each in (target.operation, target.change))
                    yield kind, source[:start] + mutated + source[end:], Target(file, *spans)


def _nodes(node: Any, scope: list[str]) -> Iterator[tuple[Any, list[str]]]:
    """What may be mutated, each with the variables of its function."""
    match node:
        case ast.Expr(ast.Constant() | ast.Call(ast.Name("print"))):
            return
        case ast.Subscript(ast.Attribute(attr="argv")) | ast.Compare(ast.Name("__name__")):
            return
        case ast.FunctionDef() | ast.Lambda():
            names = [each for each in ast.walk(node) if isinstance(each, ast.Name)]
            variables = {name.id for name in names if isinstance(name.ctx, ast.Store)}
            variables |= {argument.arg for argument in node.args.args}
            scope = sorted(variables - {"self", "cls", "_"})
        case ast.expr() | ast.AugAssign():
            yield node, scope
    for child in ast.iter_child_nodes(node):
        yield from _nodes(child, scope)


def _changes(node: Any, scope: list[str]) -> Iterator[tuple[str, ast.AST]]:
    def but(**fields: object) -> Any:
        copy = deepcopy(node)
        vars(copy).update(fields)
        return copy

    match node:
        case ast.BinOp(left, op, right):
            yield from (("operator", but(op=other())) for other in OPERATORS.get(type(op), []))
            if isinstance(op, ast.Sub | ast.Div | ast.FloorDiv):
                yield "operand order", but(left=right, right=left)
            yield "lost term", left
            yield "extra term", ast.BinOp(node, ast.Mult(), ast.Constant(2))
        case ast.AugAssign(op=op) | ast.BoolOp(op):
            yield from (("operator", but(op=other())) for other in OPERATORS.get(type(op), []))
        case ast.Compare(ops=[op]):
            yield from (("comparison", but(ops=[other()])) for other in OPERATORS.get(type(op), []))
        case ast.IfExp(_, body, otherwise):
            yield "lost branch", body
            yield "lost branch", otherwise
        case ast.Constant(int() | float() as number) if not isinstance(number, bool):
            others = [number + 1, number - 1] if number < 10 else [number + 1, number * 10]
            yield from (("constant", ast.Constant(other)) for other in others if other >= 0)
        case ast.Constant(str() as text) if text:
            yield "other text", ast.Constant(text[:-1] if len(text) > 1 else ";")
        case ast.Name(name, ast.Load()) if name in scope and len(scope) > 1:
            yield "variable", ast.Name(scope[scope.index(name) - 1])
        case ast.Name(name, ast.Load()) if name in SIBLINGS:
            yield "function", ast.Name(SIBLINGS[name])
        case ast.Call(ast.Attribute(owner, method), arguments):
            if method in SIBLINGS:
                yield "function", but(func=ast.Attribute(owner, SIBLINGS[method]))
            if scope and method in ("lower", "strip", "rstrip"):
                yield "lost call", owner
        case ast.Call(ast.Name(name), arguments) if scope and len(arguments) == 1:
            yield "conversion" if name in ("int", "float") else "lost call", arguments[0]


def _applied(
    kind: str, file: str, source: str, node: Any, replacement: ast.AST
) -> tuple[str, Target]:
    place = Span.of(node, source)
    text = _spelling(source, node, replacement)
    mutated = source[: place.start] + text + source[place.end :]
    nodes = list(spans_of(mutated))
    written = Span(place.start, place.start + len(text))
    new = max((span for span, _ in nodes if written.holds(span)), key=len)
    if isinstance(replacement, ast.Constant):  # a number's sign is part of it
        signs = (span for span, each in nodes if isinstance(each, ast.UnaryOp))
        new = next((span for span in signs if span == Span(new.start - 1, new.end)), new)
    # A name or a constant is no operation, and lost code is missed by whatever used its value.
    if kind.startswith("lost") or kind == "conversion" or not isinstance(replacement, OPERATIONS):
        return mutated, Target.at(file, mutated, _user_of(new, nodes), new)
    return mutated, Target.at(file, mutated, new, Span.changed(source, mutated).within(new))


def _user_of(value: Span, nodes: list[tuple[Span, ast.AST]]) -> Span:
    """The nearest operation around a value in its function, or else the tuple that it is put in."""
    around = sorted(
        (each for each in nodes if each[0].holds(value) and each[0] != value),
        key=lambda each: len(each[0]),
    )
    around = list(takewhile(lambda each: not isinstance(each[1], ast.Lambda), around))
    for kinds in (OPERATIONS, ast.Tuple):
        for span, node in around:
            if isinstance(node, kinds):
                return span
    return value


def _spelling(source: str, node: Any, replacement: ast.AST) -> str:
    """The replacement as text, in brackets if it would otherwise bind differently."""
    place = Span.of(node, source)
    match node, replacement:
        case ast.Call(ast.Attribute(attr=old) as method), ast.Call(ast.Attribute(attr=new)) if (
            SIBLINGS.get(old) == new
        ):
            end = Span.of(method, source).end  # keeps the layout of a chain of calls
            return source[place.start : end - len(old)] + new + source[end : place.end]
    text = ast.unparse(replacement)
    if isinstance(replacement, ast.stmt):
        return text
    bare, bracketed = (
        ast.dump(ast.parse(source[: place.start] + form + source[place.end :]))
        for form in (text, f"({text})")
    )
    return text if bare == bracketed else f"({text})"
