"""Another variable or attribute that the code has at hand: `a * b` for `a * a`."""

import ast
import itertools

import libcst as cst

from ...syntax import parsed
from ..nodes import is_literal
from ..rule import NEARBY, Rewrite, Rewrites, RuleContext


def other_variable(node: cst.CSTNode, context: RuleContext) -> Rewrites:
    match node:
        case cst.Name() if context.is_value and not is_literal(node):
            for rank, name in enumerate(context.nearby):
                yield Rewrite("variable", 2.2 + rank * 0.15, node, cst.Name(name))
        case cst.BinaryOperation(left, _, right) if is_literal(left) != is_literal(right):
            constant, operand = (right, left) if is_literal(right) else (left, right)
            for like in context.counterparts(operand):  # as for a reducer that adds 1
                yield Rewrite("variable", 1.5, constant, parsed(like))
        case cst.Attribute(holder, attribute):
            module, code = context.module, context.code(holder)
            is_called = module.is_called(context.analysed)
            others = {
                other.attr: None
                for other in module.parents
                if isinstance(other, ast.Attribute)
                if module.code(other.value) == code and module.is_called(other) == is_called
            }
            for name in itertools.islice(others, NEARBY):
                yield Rewrite("variable", 3.5 if is_called else 2.5, attribute, cst.Name(name))
