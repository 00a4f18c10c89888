"""Finds a fragment of SQL in the string literals that it was written in."""

import ast
import re
from collections.abc import Iterator

from ...analyzer.logical.expressions import Fragment
from ...analyzer.logical.invocations import Invocation
from ..sites import Module
from ..source import Span
from .places import Place, assigned

# Where a literal differs from its value: a field, an escape, or the seam of two strings.
_FIELD = re.compile(r"\{[^{}]*\}|%(?:\(\w+\))?[sd]\b")
_GAP = re.compile(rf"""{_FIELD.pattern}|\\.|(["'])\s*\n\s*f?\1""", re.DOTALL)
_QUOTES = re.compile(r"""\w*('{3}|"{3}|['"])""")


def find_fragment(
    place: Place, call: Invocation, fragment: Fragment
) -> tuple[ast.expr, Span] | None:
    """Returns the literal and the span in its file, or None if the script computed all of it."""
    module = place.module
    others = {each for each in call.given if isinstance(each, str)} - {fragment.whole}
    for node in (each for part in place.arguments for each in _literals(module, part)):
        code = module.code(node)
        if getattr(node, "value", None) not in others and (
            span := _between_gaps(fragment, code) or _verbatim(fragment, code)
        ):
            return node, (module.span(node)[0] + span[0], module.span(node)[0] + span[1])
    return None


def fields(code: str) -> set[str]:
    """Returns the places in a literal that the script may fill in, such as `{rate}`."""
    return set(_FIELD.findall(code))


def _literals(module: Module, node: ast.expr) -> Iterator[ast.expr]:
    match node:
        case ast.JoinedStr() | ast.Constant(str()):
            yield node
        case ast.Call(ast.Attribute(text, "format" | "strip")) | ast.Starred(text):
            yield from _literals(module, text)
        case ast.Call(ast.Attribute(attr="dedent") | ast.Name("dedent"), [text]):
            yield from _literals(module, text)
        case ast.BinOp(left, ast.Add() | ast.Mod(), right):
            yield from (each for part in (left, right) for each in _literals(module, part))
        case ast.List(parts) | ast.Tuple(parts):
            yield from (each for part in parts for each in _literals(module, part))
        case ast.Name():
            yield from (each for part in assigned(module, node) for each in _literals(module, part))


def _verbatim(fragment: Fragment, code: str) -> Span | None:
    """Finds the fragment's text, if the literal has every occurrence and so leaves no doubt."""
    pattern = re.compile(re.escape(fragment.text))
    spans = [each.span() for each in pattern.finditer(code)]
    starts = [each.start() for each in pattern.finditer(fragment.whole)]
    return (
        dict(zip(starts, spans, strict=True)).get(fragment.start)
        if len(spans) == len(starts)
        else None
    )


def _between_gaps(fragment: Fragment, code: str) -> Span | None:
    """Finds the fragment in a literal with gaps, by matching the pieces between them."""
    quotes = _QUOTES.match(code)
    assert quotes
    first, last = quotes.end(), len(code) - len(quotes[1])
    edges = [first, *(at for gap in _GAP.finditer(code, first, last) for at in gap.span()), last]
    start, end, reached, resumed = None, None, 0, first
    for left, right in zip(edges[::2], edges[1::2], strict=True):
        is_last = right == last and len(edges) > 2
        at = (fragment.whole.rfind if is_last else fragment.whole.find)(code[left:right], reached)
        if at < 0:
            return None
        if (fragment.start, fragment.end) == (reached, at) and left != first:
            return resumed, left  # it is all that one field filled in
        reached = at + right - left
        if start is None and fragment.start < reached:
            if fragment.end <= at or (fragment.start < at and left == first):
                return None
            start = left + fragment.start - at if fragment.start >= at else resumed
        if end is None and fragment.end <= reached:
            end = left + max(fragment.end - at, 0)
        resumed = right
    return (start, end) if start is not None and end is not None else None
