"""A test for None ahead of an operation that raised on one. None goes on, or counts as false."""

import ast
from collections.abc import Iterator

from ..sites import Module, Site
from ..source import FunctionNode, Splice
from .edit import Change, Edit

SIZE = 1.4
_CONTAINERS = (ast.Tuple, ast.List, ast.Set, ast.Dict, ast.keyword, ast.FormattedValue)
_COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
_TESTS = ("any", "all", "bool", "startswith", "endswith", "isdigit", "isalpha")


def none_guards(module: Module, site: Site) -> Iterator[Edit]:
    """Yields an edit for each operand that may have been None."""
    node = module.nodes.get(site)
    if not (node and (function := module.scopes[node].function)):
        return
    for operand in _operands(node):
        guarded, code = _guarded(module, node, operand), module.code(operand)
        splice = (
            _around(module, guarded, code)
            if isinstance(guarded, ast.expr)
            else _before(module, guarded, code, function)
        )
        if splice:
            yield Change("none-guard", SIZE, (splice,)).at(module, site, swappable=True)


def _operands(node: ast.AST) -> Iterator[ast.expr]:
    match node:
        case ast.Call(function, arguments):
            parts = [*([function.value] if isinstance(function, ast.Attribute) else []), *arguments]
        case ast.Attribute(holder) | ast.Subscript(holder):
            parts = [holder]
        case _:
            parts = [each for each in ast.iter_child_nodes(node) if isinstance(each, ast.expr)]
    for part in parts:
        is_lookup = isinstance(part, ast.Call) and getattr(part.func, "attr", "") == "get"
        if is_lookup or isinstance(part, ast.Name | ast.Attribute | ast.Subscript):
            yield part


def _guarded(module: Module, node: ast.AST, operand: ast.expr) -> ast.AST:
    """Returns all that is computed from the operand: a statement, or one field of a record."""
    names = {each.id for each in ast.walk(operand) if isinstance(each, ast.Name)}
    for parent in module.ancestors(node):
        loops = parent.generators if isinstance(parent, _COMPREHENSIONS) else []
        loops = [parent] if isinstance(parent, ast.comprehension) else loops
        bound = {getattr(each, "id", "") for loop in loops for each in ast.walk(loop.target)}
        is_clause = isinstance(parent, ast.BoolOp) or getattr(parent, "test", None) is node
        is_field = isinstance(parent, (*_CONTAINERS, ast.Lambda))
        if isinstance(node, ast.stmt) or is_field or is_clause or names & bound:
            break
        node = parent
    return node


def _around(module: Module, result: ast.expr, operand: str) -> Splice:
    code, parent = module.code(result), module.parents[result]
    if _is_test(result) or result in module.branches:
        is_bare = not isinstance(parent, ast.BoolOp) or isinstance(parent.op, ast.And)
        text = f"{operand} is not None and {code}"
    else:
        is_bare = not isinstance(parent, ast.BoolOp | ast.FormattedValue)
        text = f"None if {operand} is None else {code}"
    return Splice(*module.span(result), text if is_bare and "\n" not in text else f"({text})")


def _before(
    module: Module, statement: ast.AST, operand: str, function: FunctionNode
) -> Splice | None:
    """Returns None unless the statement has a line of its own."""
    start = module.span(statement)[0]
    indent = module.text[module.starts[module.place(start)[0] - 1] : start]
    if indent.strip() or not isinstance(statement, ast.stmt):
        return None
    within = [each for each in module.ancestors(statement) if each in set(ast.walk(function))]
    returns = [each.value for each in ast.walk(function) if isinstance(each, ast.Return)]
    if any(isinstance(each, ast.For) for each in within):
        leave = "continue"
    elif any(returns):
        leave = "return False" if all(map(_is_test, returns)) else "return None"
    else:
        leave = "return"
    step, newline = "\t" if "\t" in indent else "    ", module.newline + indent
    return Splice(start, start, f"if {operand} is None:{newline}{step}{leave}{newline}")


def _is_test(node: ast.expr | None) -> bool:
    match node:
        case ast.Compare() | ast.UnaryOp(ast.Not()) | ast.Constant(bool()):
            return True
        case ast.BoolOp(values=values):
            return all(map(_is_test, values))
        case ast.Call(ast.Name(name) | ast.Attribute(attr=name)):
            return name in _TESTS
    return False
