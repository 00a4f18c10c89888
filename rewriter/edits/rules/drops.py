"""An operation left out, with one operand in its place: `a * b` for `a * b + 1`."""

import itertools

import libcst as cst

from ..literals import KNOWN_UNITS
from ..nodes import bare, called, is_literal, number_in, operands, positional
from ..rule import Rewrite, Rewrites, RuleContext


def drop(node: cst.CSTNode, context: RuleContext) -> Rewrites:
    match node:
        case cst.BinaryOperation(left, _, right):
            is_inner = isinstance(context.parent, cst.BinaryOperation)
            for kept, dropped in ((left, right), (right, left)):
                size = (
                    1.8 + 0.6 * (number_in(dropped) in KNOWN_UNITS) if is_literal(dropped) else 3.5
                )
                yield Rewrite("drop", size + 0.05 * is_inner, node, bare(kept))
        case cst.UnaryOperation(_, kept) if not is_literal(node):
            yield Rewrite("drop", 1.5, node, bare(kept))
        case cst.BooleanOperation():
            for _, dropped in (every := operands(node)):
                (_, kept), *rest = (each for each in every if each[1] is not dropped)
                for joint, operand in rest:
                    kept = cst.BooleanOperation(kept, joint, operand)
                yield Rewrite("drop", 3.5, node, bare(kept))
        case cst.Call(cst.Attribute(kept), given) if all(each.keyword for each in given):
            yield Rewrite("drop", 3, node, bare(kept))
        case cst.Call() if len(positional(node)) == 1 or called(node) in ("round", "min", "max"):
            for kept in itertools.filterfalse(is_literal, positional(node)):
                yield Rewrite("drop", 3.2, node, bare(kept))
