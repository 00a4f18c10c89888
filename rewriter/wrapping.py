"""Wraps chosen expressions in calls, and leaves the rest of the text as it is."""

import ast
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import libcst as cst

from .source import Unrewritable
from .syntax import Syntax, mapped, parenthesised, ungrouped


class Wrapping(NamedTuple):
    """Turns `x` into `holder.method(number, x)`, or `holder.method(number, x, also)`."""

    holder: str
    method: str
    number: int
    also: str | None = None


def wrap(syntax: Syntax, wrappers: Mapping[ast.AST, Sequence[Wrapping]]) -> str:
    """Returns the chunk's text with the wrappers, given innermost first. No line moves."""
    source = syntax.source
    by_node = {syntax.at(source.span(node)): each for node, each in wrappers.items()}

    def wrapped(_: str, old: cst.CSTNode) -> cst.CSTNode:
        node = mapped(old, wrapped)
        if old not in by_node or not isinstance(node, cst.BaseExpression):
            return node
        opening, closing = node.lpar, node.rpar
        if isinstance(node, cst.Tuple | cst.Yield | cst.GeneratorExp):  # these need their own
            inner, opening, closing = node if opening else parenthesised(node), (), ()
        else:
            inner = ungrouped(node)
        for holder, method, number, also in by_node[old]:
            given = [cst.Integer(str(number)), inner, *([cst.Name(also)] if also else [])]
            function = cst.Attribute(cst.Name(holder), cst.Name(method))
            inner = cst.Call(function, [cst.Arg(each) for each in given])
        if opening:
            return inner.with_changes(lpar=opening, rpar=closing)
        follows_word = source.follows_word(syntax.span(old, grouped=True)[0])
        return parenthesised(inner) if follows_word else inner

    text = source.text_of(syntax.chunk)
    try:
        return mapped(syntax.tree, wrapped).code + text[len(text.rstrip("\r\n")) :]
    except (cst.CSTValidationError, RecursionError) as error:
        raise Unrewritable("LibCST cannot rewrite it") from error
