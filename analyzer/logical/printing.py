"""Writes an expression much as SQL would, whether the job has it as SQL or as calls."""

from datetime import date

from ..display import cut, show
from .expressions import (
    Alias,
    CaseWhen,
    Constant,
    Expression,
    Fragment,
    FunctionCall,
    Location,
    Over,
    Reference,
    When,
)
from .functions import is_direction

WIDTH = 90
LONGEST = 10_000  # of a constant in a condition
_INFIX = {*"+ - * / % = != <=> < <= > >= || and or is like rlike".split(), "is distinct from"}
_OPERATORS = {*_INFIX, "isNull", "isNotNull", "in", "between", "not"}


def as_sql(value: object, width: int = 60) -> str:
    """Returns a value as `show` does, but with SQL's words for null, true and false."""
    if value is None or isinstance(value, bool):
        return "null" if value is None else str(value).lower()
    is_wrapped = type(value).__module__ in ("datetime", "decimal")
    return str(value) if is_wrapped else show(value, width)


def written(expression: Expression) -> str:
    return cut(_written(expression), WIDTH)


def as_condition(expression: Expression) -> str:
    """Returns all of it, to be read as SQL again."""
    parts = [as_condition(each) for each in expression.operands]
    grouped = [
        f"({text})" if isinstance(each, FunctionCall) and each.function in _OPERATORS else text
        for each, text in zip(expression.operands, parts, strict=True)
    ]
    match expression:
        case Reference(name):
            return name if name.isidentifier() else f"`{name}`"
        case Constant(value):
            return repr(str(value)) if isinstance(value, date) else as_sql(value, LONGEST)
        case FunctionCall("isNull" | "isNotNull" as function):
            return f"{grouped[0]} IS {'NOT ' * (function == 'isNotNull')}NULL"
        case FunctionCall("in"):
            return f"{grouped[0]} IN ({', '.join(parts[1:])})"
        case FunctionCall("between"):
            return "{} BETWEEN {} AND {}".format(*grouped)
        case FunctionCall(function) if function in _INFIX and len(parts) == 2:
            return f" {function} ".join(grouped)
        case FunctionCall(function):
            return f"{function}({', '.join(parts)})"
    return written(expression)


def _written(expression: Expression) -> str:
    parts = [cut(_written(each), WIDTH) for each in expression.operands]
    match expression:
        case Reference(location=Location(fragment=Fragment() as fragment)):
            return fragment.text
        case Reference(name):
            return name or "..."
        case Constant(value):
            return as_sql(value)
        case Alias():
            return parts[0]
        case CaseWhen():
            return f"case {' '.join(parts)} end"
        case When():
            return "when {} then {}".format(*parts) if parts[1:] else f"else {parts[0]}"
        case Over(keys):
            clauses = {"partition by": parts[1 : 1 + keys], "order by": parts[1 + keys :]}
            window = " ".join(f"{word} {', '.join(own)}" for word, own in clauses.items() if own)
            return f"{parts[0]} over ({window})"
        case FunctionCall(function) if is_direction(expression):
            return f"{parts[0]} {function.replace('_', ' ')}"
        case FunctionCall(function) if function in _INFIX and len(parts) == 2:
            pairs = zip(expression.operands, parts, strict=True)
            grouped = (f"({text})" if _needs_brackets(e, function) else text for e, text in pairs)
            return f" {function} ".join(grouped)
        case FunctionCall("count") if not parts:
            return "count(*)"
        case FunctionCall(function):
            return f"{function}({', '.join(parts)})"
    return f"{_udf_name(expression)}({', '.join(parts)})"


def _needs_brackets(operand: Expression, around: str) -> bool:
    if not (isinstance(operand, FunctionCall) and operand.function in _INFIX):
        return False
    if around in ("and", "or"):
        return operand.function in ("and", "or") and operand.function != around
    return True


def _udf_name(call: Expression) -> str:
    udf = call.location.call.arguments[0] if call.location else None
    name = udf.arguments[0] if udf and udf.arguments else None
    return name if isinstance(name, str) and name.isidentifier() else "udf"
