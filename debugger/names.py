"""What the user's code calls each step: the variable that holds it, or the function it ends."""

import ast
import functools
from collections import defaultdict
from collections.abc import Iterator, Mapping

from ..analyzer.expressions import module_of
from ..analyzer.steps import Call

_Place = tuple[str, int, int, str]  # the file, and the line, column and name of a method


def names_of(call: Call, sources: Mapping[str, str]) -> list[str]:
    """Returns the most telling first."""
    return _names(tuple(sources.items())).get((call.file, call.line, call.column, call.method), [])


@functools.lru_cache(maxsize=8)
def _names(sources: tuple[tuple[str, str], ...]) -> dict[_Place, list[str]]:
    trees = {file: tree for file, text in sources if (tree := module_of(text))}
    held: dict[_Place, str] = {}
    results: dict[str, list[list[_Place]]] = defaultdict(list)  # of each function of that name
    holders: dict[str, set[str]] = defaultdict(set)  # of what a function returns
    for file, tree in trees.items():
        for target, value in _assignments(tree):
            held |= dict.fromkeys(_method(file, value), target)
            holders[_function(value)].add(target)
        for function in (each for each in ast.walk(tree) if isinstance(each, ast.FunctionDef)):
            results[function.name].append(list(_returned(file, function)))
    found: dict[_Place, list[str]] = defaultdict(list)
    for name, functions in results.items():
        is_clear = len(functions) == len(holders[name]) == 1
        for place in (each for places in functions for each in places):
            found[place] += [*(holders[name] if is_clear else ()), name]
    for place, name in held.items():
        found[place].append(name)
    return dict(found)


def _assignments(tree: ast.AST) -> Iterator[tuple[str, ast.expr]]:
    for node in ast.walk(tree):
        match node:
            case ast.Assign([target], value) | ast.AnnAssign(target, value=ast.expr() as value):
                if isinstance(target, ast.Name | ast.Attribute):
                    yield ast.unparse(target), value


def _returned(file: str, function: ast.FunctionDef) -> Iterator[_Place]:
    last = dict(sorted(_assignments(function), key=lambda each: each[1].lineno))
    for node in ast.walk(function):
        if isinstance(node, ast.Return) and node.value:
            yield from _method(file, last.get(getattr(node.value, "id", ""), node.value))


def _function(value: ast.expr) -> str:
    """Returns the name of the function that gives the value, also through `transform`."""
    match value:
        case ast.Call(ast.Attribute(attr="transform"), [ast.Lambda(body=ast.Call(called)), *_]):
            pass
        case ast.Call(ast.Attribute(attr="transform"), [ast.Call(called) | called, *_]):
            pass
        case ast.Call(called):
            pass
        case _:
            return ""
    return getattr(called, "attr", None) or getattr(called, "id", "")


def _method(file: str, node: ast.expr) -> Iterator[_Place]:
    match node:
        case ast.Call(ast.Attribute(attr=name, end_lineno=int(line), end_col_offset=int(end))):
            yield file, line, end - len(name), name
