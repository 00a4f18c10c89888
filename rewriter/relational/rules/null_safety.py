"""A comparison or a join that takes null for a value, where it gave null and so lost the row."""

from collections.abc import Iterator
from dataclasses import replace

from ....analyzer.logical.expressions import (
    Constant,
    Expression,
    FunctionCall,
    Reference,
    apply,
    conjuncts,
)
from ....analyzer.logical.nodes import Filter, JoinOn
from ..mutations import Mutation, Target

_TESTS = {"=": "isNull", "!=": "isNotNull"}
_NULL_SAFE = {"=": "<=>", "!=": "is distinct from"}
_KEEPING_LEFT_KEYS = ("inner", "left", "semi", "anti")


def null_safe(target: Target) -> Iterator[Mutation]:
    match part := target.part:
        case FunctionCall("=" | "!=" as sign, operands=[value, Constant(None)]):
            yield Mutation("null-safe", 1, part, apply(_TESTS[sign], value))
        case FunctionCall("=", operands=[_, Constant()]):
            return  # null is not that value either
        case FunctionCall("=" | "!=" as sign) if may_be_null(target, part):
            yield Mutation("null-safe", 1.4, part, replace(part, function=_NULL_SAFE[sign]))
        case FunctionCall() if _is_filtered_by(target) and part.function not in _TESTS.values():
            match [e for e in part.walk() if isinstance(e, Reference) and may_be_null(target, e)]:
                case [column]:
                    yield Mutation(
                        "null-safe", 2.4, part, apply("or", part, apply("isNull", column))
                    )
        case JoinOn(how, using=[_, *_]) if how in _KEEPING_LEFT_KEYS and part.condition:
            if may_be_null(target, part.condition):
                tests = (apply("<=>", *each.operands) for each in conjuncts(part.condition))
                yield Mutation(
                    "null-safe", 1.4, part, replace(part, condition=apply("and", *tests), using=())
                )


def may_be_null(target: Target, expression: Expression) -> bool:
    """Whether it reads a column that has a null, or whose values are not known."""
    joins = (each for each in target.node.walk() if isinstance(each, JoinOn))
    padded = {
        column
        for join in joins
        for side, hows in zip(join.inputs, (("right", "full"), ("left", "full")), strict=True)
        for column in side.schema
        if join.how in hows and join is not target.node
    }
    columns = (each for each in expression.walk() if isinstance(each, Reference))
    return any(
        padded.intersection(each.fields) or None in (target.clues.values(each.name) or [None])
        for each in columns
    )


def _is_filtered_by(target: Target) -> bool:
    return isinstance(target.node, Filter) and target.part in conjuncts(target.node.condition)
