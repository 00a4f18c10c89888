"""Tells whether edits of the user's modules lie only in functions that steps call by name.

The fingerprint of each step that reaches such a function accounts for the edit. Any other edit,
as of a class or of what runs on import, might reach a task by a route that no fingerprint follows.
"""

import ast
import warnings
from collections.abc import Iterable, Iterator, Mapping
from typing import TypeGuard

# With these, code can reach a function without naming it.
_REFLECTION = set(
    """globals locals vars dir getattr attrgetter methodcaller eval exec __import__ __dict__
    __globals__ __getattribute__ modules importlib inspect pkgutil pydoc runpy gc pickle""".split()
)


def unexplained_edits(old: Mapping[str, str], new: Mapping[str, str]) -> list[str]:
    """Returns the modules whose other parts differ, given the source of each in two runs."""
    if not (edited := [name for name in old if old[name] != new[name]]):
        return []
    try:
        before, after = _without_helpers(old, edited), _without_helpers(new, edited)
    except (SyntaxError, ValueError, RecursionError):
        return edited
    return [name for name in edited if before[name] != after[name]]


def _without_helpers(sources: Mapping[str, str], wanted: list[str]) -> dict[str, list[str]]:
    """Returns each wanted module's statements, but for the functions that only a step can reach."""
    with warnings.catch_warnings(action="ignore"):
        bodies = dict(_with_importers(sources, wanted))
    statements = [each for body in bodies.values() for each in body if not _is_inert(each)]
    helpers = {each: each.name for each in statements if _is_plain_function(each)}
    reached = set(_names(each for each in statements if each not in helpers))
    while found := [each for each, name in helpers.items() if name in reached]:
        reached.update(_names(found))
        helpers = {each: name for each, name in helpers.items() if each not in found}
    if reached & _REFLECTION:
        helpers = {}
    return {
        name: [ast.dump(each) for each in bodies[name] if not (each in helpers or _is_inert(each))]
        for name in wanted
    }


def _with_importers(
    sources: Mapping[str, str], wanted: list[str]
) -> Iterator[tuple[str, list[ast.stmt]]]:
    """Yields the statements of those modules, of the ones that may import them, and so on."""
    rest, found = dict(sources), wanted
    while found:
        yield from ((name, ast.parse(rest.pop(name)).body) for name in found)
        parts = {part for name in found for part in name.split(".")}
        found = [
            name
            for name, source in rest.items()
            if any(part in source for part in parts) and not parts.isdisjoint(_imported(source))
        ]


def _imported(source: str) -> Iterator[str]:
    for node in ast.walk(ast.parse(source)):
        match node:
            case ast.alias(name) | ast.ImportFrom(str(name)):
                yield from name.split(".")
            case ast.Call(_, [ast.Constant(str(name)), *_]) if "import" in ast.unparse(node.func):
                yield from name.split(".")


def _is_plain_function(statement: ast.stmt) -> TypeGuard[ast.FunctionDef]:
    """Whether defining it runs none of the user's code."""
    if not isinstance(statement, ast.FunctionDef) or statement.decorator_list:
        return False
    header = [statement.args, *filter(None, [statement.returns])]
    calls = (isinstance(node, ast.Call) for part in header for node in ast.walk(part))
    return not statement.name.startswith("__") and not any(calls)


def _is_inert(statement: ast.stmt) -> bool:
    """Whether it does nothing in a module that is imported."""
    match statement:
        case ast.If(test, _, []):
            return ast.unparse(test) == "__name__ == '__main__'"
    return False


def _names(statements: Iterable[ast.stmt]) -> Iterator[str]:
    for node in (node for statement in statements for node in ast.walk(statement)):
        match node:
            case ast.Name(name) | ast.Attribute(_, name):
                yield name
            case ast.alias(name, other) if other or name in _REFLECTION:
                yield name
            case ast.ImportFrom(str(module)):
                yield module
