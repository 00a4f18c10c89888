"""Recovers the source of functions that amount to one expression.

One without effects can be inlined in a stage's loop, or recognised as a sum, with no change in
result.
"""

import ast
import builtins
import functools
import inspect
import linecache
import operator
import warnings
from collections.abc import Iterator, Mapping
from types import CodeType, FunctionType

from .magics import python_of

_REDUCERS = {operator.add: "a + b", operator.mul: "a * b", min: "min(a, b)", max: "max(a, b)"}
_PARAMETERS = ("a", "b")
_PURE_BUILTINS = {
    "abs",
    "bool",
    "float",
    "int",
    "len",
    "max",
    "min",
    "round",
    "str",
    "sum",
    "tuple",
}
_PURE_METHODS = {name for name in dir(str) if not name.startswith("_")}
_SCOPES = (ast.Lambda, ast.comprehension, ast.NamedExpr, ast.Yield, ast.YieldFrom, ast.Await)
_UNUSUAL = inspect.CO_VARARGS | inspect.CO_VARKEYWORDS | inspect.CO_GENERATOR | inspect.CO_COROUTINE
ADD, MIN, MAX = range(3)

Definition = ast.Lambda | ast.FunctionDef


def pure_expression(function: object) -> str | None:
    """Returns the function as `lambda a: ...` or `lambda a, b: ...`, if it reads nothing else."""
    for reducer, body in _REDUCERS.items():
        if function is reducer:
            return f"lambda a, b: {body}"
    if not isinstance(function, FunctionType) or function.__closure__:
        return None
    code = function.__code__
    if any(name in function.__globals__ and hasattr(builtins, name) for name in code.co_names):
        return None
    return _pure_expression(code, code.co_filename)


def is_pure(tree: ast.expr, names: tuple[str, ...]) -> bool:
    """Whether it has no effects, and reads no variable but those."""
    return all(_is_pure(node, names) and not isinstance(node, _SCOPES) for node in ast.walk(tree))


def body_of(expression: str | None, parameters: str) -> str | None:
    """Returns what follows `lambda parameters:` in a pure expression."""
    head, _, body = (expression or "").partition(": ")
    return body if head == f"lambda {parameters}" else None


@functools.lru_cache(maxsize=256)
def reduction(body: str | None) -> int | tuple[int, ...] | None:
    """Returns ADD, MIN or MAX for a reducer of `a` and `b`, or one for each item of a tuple."""
    if body is None:
        return None
    tree = parse(body)
    if not isinstance(tree, ast.Tuple):
        return _operation(body, "a", "b")
    found = [_operation(ast.unparse(e), f"a[{at}]", f"b[{at}]") for at, e in enumerate(tree.elts)]
    known = tuple(operation for operation in found if operation is not None)
    return known if known and len(known) == len(found) else None


def statements_of(code: CodeType) -> list[ast.stmt] | None:
    """Returns a plain function's body, a lambda's as a `return`, if it opens no inner scope."""
    if code.co_flags & _UNUSUAL or code.co_kwonlyargcount:
        return None
    for node in definitions_of(code):
        body = body_in(node)
        inside = (each for statement in body for each in ast.walk(statement))
        is_plain = not getattr(node, "decorator_list", None)
        if is_plain and not any(isinstance(each, _SCOPES) for each in inside):
            return (
                body[1:] if isinstance(node, ast.FunctionDef) and ast.get_docstring(node) else body
            )
    return None


def definitions_of(code: CodeType) -> list[Definition]:
    """Returns the trees of a function and of any lambda around it that starts on its line.

    Empty if it has no source, or if its file was edited since it was loaded.
    """
    codes, definitions = _definitions(
        code.co_filename, "".join(linecache.getlines(code.co_filename))
    )
    found = definitions.get((code.co_firstlineno, code.co_name), []) if code in codes else []
    if code.co_name != "<lambda>":
        return found
    # Lambdas of one line are told apart by where their instructions point.
    places = {(line, column) for line, _, column, end in code.co_positions() if column or end}
    return [node for node in found if not places.isdisjoint(_starts(node))]


def body_in(node: Definition) -> list[ast.stmt]:
    """Returns a function's statements, or a lambda's expression as a `return`."""
    return node.body if isinstance(node, ast.FunctionDef) else [ast.Return(node.body)]


def _starts(node: Definition) -> Iterator[tuple[int, int]]:
    inside = (each for statement in body_in(node) for each in ast.walk(statement))
    return ((each.lineno, each.col_offset) for each in inside if isinstance(each, ast.expr))


def substitute(tree: ast.expr, names: Mapping[str, ast.expr]) -> ast.expr:
    """Returns a copy of the expression with those names replaced."""

    class Replace(ast.NodeTransformer):
        def visit_Name(self, node: ast.Name) -> ast.expr:
            return names.get(node.id, node)

    replaced: ast.expr = Replace().visit(parse(ast.unparse(tree)))
    return replaced


def parse(source: str) -> ast.expr:
    return ast.parse(source, mode="eval").body


def module_of(source: str) -> ast.Module | None:
    """Returns the tree of a file, or None if it does not parse. It repeats no warning."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(python_of(source))
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None


def _operation(source: str, a: str, b: str) -> int | None:
    forms = {f"{a} + {b}": ADD, f"{b} + {a}": ADD, f"min({a}, {b})": MIN, f"max({a}, {b})": MAX}
    return forms.get(source)


@functools.lru_cache(maxsize=1024)
def _pure_expression(code: CodeType, _filename: str) -> str | None:
    parameters = code.co_varnames[: code.co_argcount]
    match statements_of(code):
        case [ast.Return(ast.expr() as body)] if 1 <= len(parameters) <= len(_PARAMETERS):
            if is_pure(body, parameters):
                renamed = dict(zip(parameters, map(parse, _PARAMETERS), strict=False))
                head = ", ".join(_PARAMETERS[: len(parameters)])
                return f"lambda {head}: {ast.unparse(substitute(body, renamed))}"
    return None


def _is_pure(node: ast.AST, parameters: tuple[str, ...]) -> bool:
    match node:
        case ast.Name(name):
            return name in parameters or name in _PURE_BUILTINS
        case ast.Call(ast.Name(name)):
            return name not in parameters
        case ast.Call(ast.Attribute(attr=method)):
            return method in _PURE_METHODS
        case ast.Attribute(attr=name):
            return not name.startswith("__")  # it may have been mangled in a class
    return not isinstance(node, ast.Call)


@functools.lru_cache(maxsize=64)
def _definitions(
    filename: str, source: str
) -> tuple[set[CodeType], dict[tuple[int, str], list[Definition]]]:
    found: dict[tuple[int, str], list[Definition]] = {}
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(python_of(source))
            module = compile(tree, filename, "exec", dont_inherit=True)
    except (SyntaxError, RecursionError):
        return set(), found
    for node in ast.walk(tree):
        if isinstance(node, Definition):
            line = min(each.lineno for each in [node, *getattr(node, "decorator_list", ())])
            found.setdefault((line, getattr(node, "name", "<lambda>")), []).append(node)
    return set(nested_code(module)), found


def nested_code(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from nested_code(constant)
