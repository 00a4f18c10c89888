"""Finds a fragment of SQL in the string or the file that it was written in."""

import ast
import re
from collections.abc import Iterator

from ...analyzer.logical.expressions import Fragment
from ...analyzer.logical.invocations import Invocation
from ..sites import Module
from ..source import Span
from .places import Place, assigned
from .templates import Templates


def find_fragment(
    templates: Templates, place: Place | None, call: Invocation, fragment: Fragment
) -> tuple[Module, ast.expr, Span] | None:
    """Returns the string and the span in its file, or None if the script computed all of it.

    A string that leads straight to the call comes before any other that fits.
    """
    others = {each for each in call.given if isinstance(each, str)} - {fragment.whole}
    for module, node in _given(place) if place else ():
        if getattr(node, "value", None) not in others:
            match = templates.of(module, node).match(fragment.whole)
            span = match and match.written(fragment.start, fragment.end)
            if span := span or _verbatim(fragment, module, node):
                return module, node, span
    for match in templates.matches(fragment.whole):
        if span := match.written(fragment.start, fragment.end):
            return match.module, match.node, span
    return None


def _given(place: Place) -> Iterator[tuple[Module, ast.expr]]:
    for part in [place.node] if place.node in place.module.strings else place.arguments:
        yield from ((place.module, each) for each in _literals(place.module, part))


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


def _verbatim(fragment: Fragment, module: Module, node: ast.expr) -> Span | None:
    """Finds the fragment's text, if the literal has every occurrence and so leaves no doubt."""
    pattern = re.compile(re.escape(fragment.text))
    spans = [each.span() for each in pattern.finditer(module.text, *module.span(node))]
    starts = [each.start() for each in pattern.finditer(fragment.whole)]
    return (
        dict(zip(starts, spans, strict=True)).get(fragment.start)
        if len(spans) == len(starts)
        else None
    )
