"""A term or a call that was left out around a value: `price * count` for `price`."""

import ast
from collections.abc import Iterator

import libcst as cst

from ...syntax import ANY
from ..nodes import called, expression, is_literal, positional
from ..rule import Rewrite, Rewrites, RuleContext
from .indices import off_by_one

_TERMS = cst.Name | cst.Subscript | cst.Attribute | cst.Call | cst.BinaryOperation
_COMPANIONS = {"sum": "len", "max": "min", "min": "max"}


def add_term(node: cst.CSTNode, context: RuleContext) -> Rewrites:
    match node:
        case cst.Call() if called(node) == "sum" and len(positional(node)) == 1:
            if isinstance(values := positional(node)[0], cst.Name):
                yield Rewrite("term", 2.2, node, expression("{} / len({})", node, values))
    if not (context.is_value and isinstance(node, cst.BaseExpression)):
        return
    if context.is_convertible and context.required <= ANY:
        yield from off_by_one("constant", 5, node)
    yield from _accumulation(context)
    if not context.scope.function or not isinstance(node, _TERMS) or is_literal(node):
        return
    for size, function in _functions(node, context):
        yield Rewrite("conversion", size, node, expression("{}({})", function, node))
    for name in () if isinstance(node, cst.Name) else filter(context.is_unread, context.nearby):
        yield Rewrite("variable", 3.5, node, cst.Name(name))  # computed, and then forgotten
    if isinstance(node, cst.Subscript):
        for like in context.counterparts(node) if context.required <= ANY else ():
            yield Rewrite("term", 2.4, node, expression("{} + {}", node, like))
        if _index(node) == 0 and isinstance(context.parent, cst.Lambda | cst.Return):
            yield Rewrite("term", 2.8, node, expression("{} / {}[1]", node, node.value))  # a mean
    for size, term in _terms(node, context):
        for rank, sign in enumerate("+-*/"):
            yield Rewrite("term", size + 0.1 * rank, node, expression("{} {} {}", node, sign, term))


def _accumulation(context: RuleContext) -> Rewrites:
    """In a loop, yields `total += x` for `total = x`."""
    is_looped = any(
        isinstance(e, cst.For | cst.While) for e in context.syntax.ancestors(context.node)
    )
    match context.parent:
        case cst.Assign([cst.AssignTarget(target, before, after)], value) if is_looped:
            new = cst.AugAssign(target, cst.AddAssign(before, after), value)
            yield Rewrite("operator", 2.5, context.parent, new)


def _functions(node: cst.CSTNode, context: RuleContext) -> Iterator[tuple[float, object]]:
    """Yields the helpers that nothing calls, and what a line beside applies to its value."""
    module = context.module
    top, own = module.scopes[module.tree], getattr(context.scope.function, "name", "")
    for each in module.tree.body:
        match each:
            case ast.FunctionDef(name, ast.arguments(args=[_])) if not module.reads[top, name]:
                yield from [(4.2, name)] * (name != own)
    statement = module.parents[context.analysed]
    block = getattr(module.parents.get(statement), "body", None)
    if isinstance(statement, ast.Assign) and isinstance(block, list) and statement in block:
        at = block.index(statement)
        for other in block[max(at - 1, 0) : at + 2]:
            match other:
                case ast.Assign(value=ast.Call(function, [value], [])):
                    if type(value) is type(context.analysed):
                        yield 2.6, context.syntax.at(module.span(function)) or module.code(function)


def _terms(node: cst.CSTNode, context: RuleContext) -> Iterator[tuple[float, object]]:
    module, function = context.module, context.scope.function
    assert function
    line = module.place(module.span(context.analysed)[0])[0]
    loops = (each for each in ast.walk(function) if isinstance(each, ast.For))
    looped = [module.code(loop.iter) for loop in loops if loop.body[-1].lineno < line]
    for name in context.nearby:
        if context.is_unread(name):
            yield from ((4, name), (4.4, f"int({name})"), (4.4, f"float({name})"))
        elif name in context.constants:
            yield 5, name
        elif name in looped or name in context.parameters:
            yield 3.2 if name in looped else 5.2, f"len({name})"
    match node:
        case cst.Subscript(holder) if (index := _index(node)) is not None:
            yield from ((4, expression("{}[{}]", holder, at)) for at in (index + 1, index - 1))
            yield from ((3.4, like) for like in context.counterparts(node))
        case cst.Call(cst.Name("sum" | "max" | "min" as name)):
            match positional(node):
                case [cst.Name(values)]:
                    yield 3.2, f"{_COMPANIONS[name]}({values})"


def _index(node: cst.Subscript) -> int | None:
    match node.slice:
        case [cst.SubscriptElement(cst.Index(cst.Integer() as index))]:
            return index.evaluated_value
    return None
