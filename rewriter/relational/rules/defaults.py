"""A default for a null, where one value leaves the result as if the null were not there."""

from collections.abc import Iterator
from dataclasses import replace

from ....analyzer.logical.expressions import Constant, Expression, FunctionCall, Reference, apply
from ..clues import LATE, Clues
from ..mutations import Mutation, Target
from .descending import is_sort_key
from .null_safety import may_be_null
from .wrappers import under_its_name

_JOINING = ("concat", "||", "array_union", "array_append", "array_except", "size")


def default_value(target: Target) -> Iterator[Mutation]:
    """Text or an array gets one only where it is joined to more. Alone, it might be anything."""
    part, parent, clues, _ = target
    if is_sort_key(target) or not (isinstance(part, Expression) and may_be_null(target, part)):
        return
    user = parent.function if isinstance(parent, FunctionCall) else ""
    match part:
        case Reference(name) if not (_is_provided_for(part, target) or _is_divisor(part, parent)):
            if default := _neutral(part, clues, user in _JOINING):
                new = under_its_name(target, apply("coalesce", part, default))
                yield Mutation("default", 2.6 + LATE * (name in clues.computed), part, new)
        case FunctionCall("coalesce", operands=[*_, Reference() as last]):
            if default := _neutral(last, clues, user in _JOINING):
                yield Mutation(
                    "default", 2.4, part, replace(part, operands=(*part.operands, default))
                )


def _neutral(column: Reference, clues: Clues, is_joined: bool) -> Expression | None:
    if clues.is_amount(column.name):
        return Constant(0)
    # A field of the structs in an array is an array too.
    kind = clues.types.get(column.name) or clues.types.get(column.name.partition(".")[0])
    match kind and kind.name:
        case "boolean":
            return Constant(False)
        case "string" if is_joined:
            return Constant("")
        case "array" if is_joined:
            return apply("array")
    return None


def _is_provided_for(column: Reference, target: Target) -> bool:
    """Where the code tests it for null, it means some other value than a neutral one."""
    calls = (each for root in target.node.expressions for each in root.walk())
    tests = (
        e for e in calls if getattr(e, "function", "").lower() in ("isnull", "isnotnull", "is")
    )
    tested = (each for test in tests for each in test.operands if isinstance(each, Reference))
    is_defaulted = getattr(target.parent, "function", "") == "coalesce"
    return is_defaulted or any(each.fields == column.fields for each in tested)


def _is_divisor(part: Expression, parent: object) -> bool:
    return (
        isinstance(parent, FunctionCall) and parent.function == "/" and part is parent.operands[1]
    )
