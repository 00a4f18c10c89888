"""The edits that may remove a hazard. Each fix is some edits that are made together.

A reducer has none: another would mean something else, so only an oracle can choose one.
"""

import ast
import contextlib
import datetime
import functools
from collections.abc import Callable, Iterator
from typing import Any

import libcst as cst

from ...analyzer import detectors
from ...analyzer.detectors import udf_type
from ...analyzer.fields import NUMERAL
from ...analyzer.logical.expressions import Constant, Expression, apply
from ...rewriter import code
from ...rewriter.code import Code
from ...rewriter.edits.edit import Edit
from ...rewriter.edits.nodes import with_argument
from ...rewriter.edits.search import SiteEditor
from ...rewriter.relational.locating import Locator
from ...rewriter.relational.mutations import Mutation
from ...rewriter.relational.writing import write
from ...rewriter.source import Unrewritable
from ...rewriter.syntax import parsed
from .detection import Detection

Fixes = Iterator[tuple[Edit | None, ...]]

_DECLARING = ("udf", "pandas_udf", "register")
_TYPES = {bool: "boolean", int: "long", float: "double", str: "string", datetime.date: "date"}


def fixes(locator: Locator, found: Detection) -> list[tuple[Edit, ...]]:
    made = _FIXES[found.detector](locator, found) if found.detector in _FIXES else ()
    return [tuple(dict.fromkeys(filter(None, each))) for each in made if each and all(each)]


def _bind(locator: Locator, found: Detection) -> Fixes:
    late = (each for each in found.seen.captures if each.where[0] in found.hazard.at)
    functions = (code.of_node(locator.program, each.function) for each in late)
    bind, name = locator.program.binding_edit, found.seen.name
    yield tuple(bind(each.module, each.node, name) for each in functions)


def _cache(locator: Locator, found: Detection) -> Fixes:
    call = code.of_call(locator.program, found.seen.call)
    if call and len(found.hazard.values) > 1:  # which name the evaluations
        yield _changed(call, "method", lambda old: cst.Call(cst.Attribute(old, cst.Name("cache"))))


def _copy(locator: Locator, found: Detection) -> Fixes:
    """Takes a copy of the changed variable, or hands one on."""
    where = code.of_node(locator.program, found.seen.where)
    target = getattr(where.node, "target", None) or getattr(where.node, "func", where.node)
    while isinstance(target, ast.Subscript | ast.Attribute):
        target = target.value
    function = where.module.scopes[where.node].function
    if not (isinstance(target, ast.Name) and function):
        return
    name, body = target.id, list(where.at(function).within())
    sources = (
        each.at(each.node.value)
        for each in body
        if isinstance(each.node, ast.Assign) and ast.unparse(each.node.targets[0]) == name
        if isinstance(each.node.value, ast.Name | ast.Subscript | ast.Attribute)
    )
    yield tuple(each.replaced("conversion", f"{each.text}.copy()") for each in sources)
    handed = (
        part
        for each in body
        if isinstance(each.node, ast.Return | ast.Yield) and each.node.value
        for part in each.within()
        if isinstance(part.node, ast.Name) and part.node.id == name
        if isinstance(part.parent.node, ast.Return | ast.Yield | ast.Tuple | ast.List)
    )
    if name not in {each.arg for each in function.args.args}:
        yield tuple(each.replaced("conversion", f"{name}.copy()") for each in handed)
    statement = next(
        n for n in (where.node, *where.module.ancestors(where.node)) if isinstance(n, ast.stmt)
    )
    if not isinstance(function, ast.Lambda) and statement in function.body:
        first, line = where.at(statement), where.module.lines[statement.lineno - 1]
        joint = line[len(line.rstrip("\r\n")) :] + line[: statement.col_offset]
        if not joint.strip():
            yield (first.replaced("conversion", f"{name} = {name}.copy(){joint}{first.text}"),)


def _declare(locator: Locator, found: Detection) -> Fixes:
    """Declares the type that the udf returns."""
    function, lost = (
        code.of_node(locator.program, found.seen.function),
        udf_type.first_lost(found.seen),
    )
    name, kind = getattr(function.node, "name", None), lost and _TYPES.get(type(lost[1]))
    for each in function.at(function.module.tree).within() if kind else ():
        match each.node:
            case ast.Call(ast.Name(called) | ast.Attribute(attr=called), given, keywords) if (
                called in _DECLARING
            ):
                own = [a for a in given if a is function.node or getattr(a, "id", 0) == name]
                rest = given[given.index(own[0]) + 1 :] if own else given
                declared = [*rest, *(k.value for k in keywords if k.arg == "returnType")]
                if declared and (own or each.node in getattr(function.node, "decorator_list", ())):
                    yield (each.at(declared[0]).replaced("conversion", f'"{kind}"'),)


def _convert(locator: Locator, found: Detection) -> Fixes:
    """Makes numbers of the strings: in a column, in a function, or in the key of a sort."""
    program, seen, first = locator.program, found.seen, found.hazard.at[0]
    if column := seen.column:
        cast = Mutation("conversion", 1, column, apply("cast", column, Constant("double")))
        parent = first if isinstance(first, Expression) and first is not column else None
        yield (write(locator, cast, parent, found.sites[0]),)
    elif isinstance(first, ast.AST) and seen.call not in found.hazard.at:
        yield from _convert_operands(code.of_node(program, first))
    elif isinstance(first, ast.AST):
        items = first.elts if isinstance(first, ast.Tuple) else [first]
        yield from ((_as_number(code.of_node(program, each)),) for each in items)
    elif call := code.of_call(program, seen.call):
        yield from _convert_records(call, seen.call.method)


def _convert_operands(where: Code) -> Fixes:
    match where.node:
        case ast.Compare(left, _, rest):
            yield tuple(_as_number(where.at(each)) for each in (left, *rest))
        case ast.Call(keywords=keywords):
            keys = [each.value for each in keywords if each.arg == "key"]
            if not keys:
                yield _keyed(where, "float")
            elif isinstance(keys[0], ast.Lambda):
                yield (_as_number(where.at(keys[0].body)),)


def _convert_records(call: Code, method: str) -> Fixes:
    if method == "sortByKey":
        # With `keyfunc`, Spark compares converted keys with bounds that it has not converted.
        key, name = cst.Arg(parsed("lambda pair: float(pair[0])")), cst.Name("sortBy")
        yield _changed(
            call,
            "conversion",
            lambda old: old.with_changes(
                func=old.func.with_changes(attr=name), args=[key, *old.args]
            ),
        )
    elif method in ("top", "takeOrdered", "max", "min"):
        for function in "float", "lambda record: (float(record[0]), *record[1:])":
            yield _keyed(call, function)
    else:
        for each in (each for each in code.arguments(call) if each.text in ("max", "min")):
            yield (each.replaced("conversion", f"lambda a, b: {each.text}(a, b, key=float)"),)


def _as_number(operand: Code) -> Edit:
    value = operand.node.value if isinstance(operand.node, ast.Constant) else None
    is_numeral = isinstance(value, str) and NUMERAL.fullmatch(value)
    return operand.replaced("conversion", str(value) if is_numeral else f"float({operand.text})")


def _keyed(call: Code, key: str) -> tuple[Edit, ...]:
    return _changed(call, "conversion", functools.partial(with_argument, code=f"key={key}"))


def _changed(call: Code, kind: str, change: Callable[[Any], cst.CSTNode]) -> tuple[Edit, ...]:
    with contextlib.suppress(Unrewritable):
        return tuple(SiteEditor(call.module, call.site).changed(kind, change))
    return ()


_FIXES: dict[detectors.Detector, Callable[[Locator, Detection], Fixes]] = {
    detectors.accumulator.detect: _cache,
    detectors.loop_variable.detect: _bind,
    detectors.non_determinism.detect: _cache,
    detectors.shared_object.detect: _copy,
    detectors.string_order.detect: _convert,
    detectors.udf_type.detect: _declare,
}
