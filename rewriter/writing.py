"""Turns the replacement of a node into small changes of the text, with the parentheses it needs."""

import dataclasses
import re
from collections.abc import Iterator

import libcst as cst

from ..analyzer.expressions import module_of
from .source import Span, Splice, Unrewritable, spliced
from .syntax import ATOM, Syntax, mapped, parenthesised, parsed, precedence, required, ungrouped

_TOKEN = re.compile(r"\w+|[-+*/%<>=!&|^@]+|\r\n|\W")
_COMMENTS = re.compile(r"((?:\s*#[^\r\n]*)+)\s*")


def write(syntax: Syntax, old: cst.CSTNode, new: cst.CSTNode) -> tuple[Splice, ...]:
    """Returns the splices that put `new` in place of `old`, or none if the result would not parse.

    Where `new` is a copy of `old` made by `with_changes`, only the changed parts are written.
    Otherwise `old` is replaced whole, inside any parentheses that it has.
    """
    new = _with_parentheses(syntax, new, old)
    if isinstance(old, cst.BaseExpression) and (
        not _is_copy(old, new) or _needs_parentheses(syntax, old, precedence(new))
    ):
        splices = [replacement(syntax, old, syntax.code(new, old), precedence(new))]
    else:
        splices = list(_differences(syntax, old, new))
    return tuple(splices) if _parses(syntax, old, splices) else ()


def replacement(syntax: Syntax, old: cst.BaseExpression, code: str, binds: int) -> Splice:
    """Puts code whose precedence is `binds` in place of an expression."""
    text, (start, end) = syntax.source.text, syntax.span(old)
    loses_brackets = not old.lpar and _is_broken(code) and not _is_broken(text[start:end])
    if loses_brackets or _needs_parentheses(syntax, old, binds):
        code = f"({code})"
    return _spaced(text, (start, end), code)


def with_call(syntax: Syntax, old: cst.BaseExpression, call: str) -> tuple[Splice, ...]:
    """Returns the splices that add `.call` to an expression, or raises `Unrewritable`."""
    step = cst.ensure_type(parsed(f"_.{call}"), cst.Call)
    if not (
        splices := write(syntax, old, step.with_changes(func=step.func.with_changes(value=old)))
    ):
        raise Unrewritable("the result would not parse")
    return tuple(trimmed(syntax.source.text, each) for each in splices)


def trimmed(text: str, splice: Splice) -> Splice:
    """Leaves out the tokens that stay the same at either end, and the comments that follow them."""
    start, end, _ = splice
    old, new = (_TOKEN.findall(each) for each in (text[start:end], splice.text))
    while old and new and old[0] == new[0]:
        start += len(old.pop(0))
        del new[0]
    while old and new and old[-1] == new[-1]:
        end -= len(old.pop())
        del new[-1]
    if not new and start > splice.start and (comments := _COMMENTS.match(text, start, end)):
        start = comments.end(1) if text[end] in "\r\n" else comments.end()
    return Splice(start, end, "".join(new))


def _with_parentheses(syntax: Syntax, node: cst.CSTNode, old: cst.CSTNode) -> cst.CSTNode:
    """Adds the parentheses that children of new nodes need. The file's nodes have theirs."""

    def fitted(field: str, child: cst.CSTNode) -> cst.CSTNode:
        new = _with_parentheses(syntax, child, old)
        if not isinstance(new, cst.BaseExpression):
            return new
        new = ungrouped(new) if child is old else new  # its parentheses stay in the text
        binds = precedence(new)
        return parenthesised(new) if binds < ATOM and binds < required(node, field) else new

    return node if node in syntax.places else mapped(node, fitted)


def _needs_parentheses(syntax: Syntax, old: cst.BaseExpression, binds: int) -> bool:
    if syntax.span(old) != syntax.span(old, grouped=True):
        return False
    return binds < min(required(*syntax.places[old]), precedence(old))


def _is_broken(code: str) -> bool:
    """Whether it has a line break that only brackets around it allow."""
    return ("\n" in code or "\r" in code) and not module_of(code)


def _differences(syntax: Syntax, old: cst.CSTNode, new: cst.CSTNode) -> Iterator[Splice]:
    is_copy = _is_copy(old, new)
    changed = [pair for pair in _pairs(old, new) if pair[0] != pair[1]] if is_copy else []
    if is_copy and all(isinstance(each, cst.CSTNode) for pair in changed for each in pair):
        for before, after in changed:
            yield from _differences(syntax, before, after)  # type: ignore[arg-type]
        return
    text = syntax.source.text
    splice = _spaced(text, syntax.span(old, grouped=True), syntax.code(new, old))
    yield trimmed(text, splice) if is_copy or isinstance(old, cst.BaseSmallStatement) else splice


def _is_copy(old: cst.CSTNode, new: cst.CSTNode) -> bool:
    """Whether `new` shares layout or punctuation with `old`, and not only operands."""
    return type(old) is type(new) and any(
        one is other and isinstance(one, cst.CSTNode) and not isinstance(one, cst.BaseExpression)
        for one, other in _pairs(old, new)
    )


def _pairs(old: cst.CSTNode, new: cst.CSTNode) -> Iterator[tuple[object, object]]:
    for field in dataclasses.fields(old):
        one, other = getattr(old, field.name), getattr(new, field.name)
        if isinstance(one, tuple | list) and len(one) == len(other):
            yield from zip(one, other, strict=True)
        else:
            yield one, other


def _spaced(text: str, span: Span, code: str) -> Splice:
    """Keeps the code from running into a word beside it, as in `return-x` or `a==b`."""
    start, end = span
    left = re.match(r"""[\w'")\]}]\w""", text[start - 1 : start] + code[:1])
    right = re.match(r"""\w[\w'"]""", code[-1:] + text[end : end + 1])
    return Splice(start, end, " " * bool(left) + code + " " * bool(right))


def _parses(syntax: Syntax, old: cst.CSTNode, splices: list[Splice]) -> bool:
    """Whether the statement still parses. An f-string, for one, does not take every quote."""
    around = (old, *syntax.ancestors(old))
    starts = syntax.source.starts
    start, end = next(
        (syntax.span(each) for each in around if isinstance(each, cst.BaseSmallStatement)),
        (starts[syntax.chunk.first - 1], starts[syntax.chunk.last]),
    )
    return module_of(spliced(syntax.source.text[start:end], splices, start)) is not None
