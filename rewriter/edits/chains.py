"""Adds a call to a chain of calls, or a parameter to a function."""

import re

import libcst as cst

from ..syntax import parsed
from .nodes import appended, called
from .rule import Rewrite, Rewrites

_SOURCES = frozenset({"textFile", "wholeTextFiles", "binaryFiles", "parallelize", "range", "text"})
_ACTION = re.compile(
    r"(collect|count|take|save|foreach|first|top|sum|mean|min|max|stats|stdev|variance|lookup"
    r"|histogram|isEmpty|toLocalIterator|tree|reduceByKeyLocally).*|reduce|fold|aggregate"
)


def inserted(kind: str, size: float, call: cst.CSTNode | None, code: str, before: bool) -> Rewrites:
    """Yields the chain with `.code` beside the call, unless that side of it has no RDD.

    The new call gets a line of its own if `call` has one.
    """
    if not (isinstance(call, cst.Call) and isinstance(method := call.func, cst.Attribute)):
        return
    if called(call) in _SOURCES if before else _ACTION.fullmatch(called(call)):
        return
    gap = method.dot.whitespace_before
    if isinstance(gap, cst.ParenthesizedWhitespace):  # without its comments
        line_end = cst.TrailingWhitespace(newline=gap.first_line.newline)
        gap = gap.with_changes(first_line=line_end, empty_lines=())
    step = cst.ensure_type(parsed(f"rdd.{code}"), cst.Call)
    value, dot = (method.value, method.dot) if before else (call, cst.Dot(gap))
    step = step.with_changes(func=step.func.with_changes(value=value, dot=dot))
    if before:
        yield Rewrite(kind, size, method, method.with_changes(value=step, dot=cst.Dot(gap)))
    else:
        yield Rewrite(kind, size, call, step)


def bound(function: cst.CSTNode | None, name: str) -> Rewrites:
    """Yields the function with the parameter `name=name`, which keeps the variable's value."""
    if isinstance(function, cst.FunctionDef | cst.Lambda):
        given, space = function.params, cst.SimpleWhitespace("")
        new = cst.Param(cst.Name(name), default=cst.Name(name), equal=cst.AssignEqual(space, space))
        field = "params" if given.star_arg is cst.MaybeSentinel.DEFAULT else "kwonly_params"
        items = getattr(given, field)
        items = [*items, new] if given.star_kwarg else appended(items, new)
        yield Rewrite("binding", 1, given, given.with_changes(**{field: items}))
