"""An argument more or fewer to split, strip or sort: `s.split()` for `s.split(" ")`."""

from collections.abc import Iterator

import libcst as cst

from ..nodes import called, expression, keywords, positional, with_argument
from ..rule import Rewrite, Rewrites, RuleContext

ALONE = 4  # punctuation marks of the input that are tried by themselves
_PUNCTUATION = frozenset(".,;:!?()[]$%#*")


def other_arguments(node: cst.CSTNode, context: RuleContext) -> Rewrites:
    if not isinstance(node, cst.Call):
        return
    match called(node), node.func, node.args:
        case "strip" | "lstrip" | "rstrip", cst.Attribute(), []:
            for size, marks in _marks(context):
                yield Rewrite("constant", size, node, with_argument(node, marks))
        case "lower" | "upper" as name, cst.Attribute(text), []:
            for size, marks in _marks(context):
                new = expression("{}.strip({}).{}()", text, marks, name)
                yield Rewrite("conversion", size, node, new)
        case "split", _, []:
            for delimiter in ('","', '"\\t"', '" "'):
                yield Rewrite("sibling", 2.5, node, with_argument(node, delimiter))
        case "split", _, [first, *rest] if len(positional(node)) == len(node.args):
            yield Rewrite("sibling", 2, node, node.with_changes(args=[]))
            if rest:
                yield Rewrite("sibling", 2.5, node, node.with_changes(args=[cst.Arg(first.value)]))
            else:
                yield Rewrite("sibling", 3.5, node, with_argument(node, "1"))
        case "sorted" | "sort", _, _:
            for size, keyword, value in ((2.5, "reverse", "True"), (4, "key", "float")):
                if keyword not in keywords(node):
                    yield Rewrite("order", size, node, with_argument(node, f"{keyword}={value}"))


def _marks(context: RuleContext) -> Iterator[tuple[float, str]]:
    """Yields literals of the input's punctuation: each mark alone, and all together."""
    marks = [each for each in context.words if each in _PUNCTUATION]
    yield from ((3.6, f'"{mark}"') for mark in marks[:ALONE])
    if len(marks) > 1:
        yield 3.4, f'"{"".join(marks)}"'
