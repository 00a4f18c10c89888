"""A function or a method that is easily taken for this one."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import chain

from ....analyzer.logical.expressions import FunctionCall, Star
from ....analyzer.logical.invocations import Invocation
from ...edits.literals import relatives
from ..mutations import Mutation, Target

# Likeliest first.
_FAMILIES = (
    *("sum avg max min count", "lag lead", "asc desc", "floor ceil round"),
    *("first last", "lower upper", "least greatest", "rank dense_rank row_number", "ltrim rtrim"),
    *("year month dayofmonth dayofweek", "hour minute second", "date_add date_sub"),
    *("collect_list collect_set", "stddev variance", "log log10"),
    *("isNull isNotNull", "startswith endswith contains", "union unionByName"),
    *("count countDistinct", "rowsBetween rangeBetween", "count_distinct approx_count_distinct"),
)
_OPPOSITES = [
    set(each.split())
    for each in ("lag lead", "asc desc", "least greatest", "date_add date_sub", "isNull isNotNull")
]


def sibling_function(target: Target) -> Iterator[Mutation]:
    match part := target.part:
        case FunctionCall("explode" | "posexplode" | "inline" as name):
            yield Mutation("outer", 1.4, part, replace(part, function=f"{name}_outer"))
        case FunctionCall("explode_outer" | "posexplode_outer" | "inline_outer" as name):
            yield Mutation(
                "sibling", 1.8, part, replace(part, function=name.removesuffix("_outer"))
            )
        case FunctionCall(name) if not any(isinstance(each, Star) for each in part.operands):
            for size, other in _siblings(name):
                yield Mutation("sibling", size, part, replace(part, function=other))
        case Invocation(call=call):
            for size, other in _siblings(call.method):
                yield Mutation(
                    "sibling", size, part, replace(part, call=replace(call, method=other))
                )


def _siblings(name: str) -> Iterator[tuple[float, str]]:
    name = "avg" if name == "mean" else name
    for rank, other in enumerate(chain(*relatives(_FAMILIES, name))):
        yield (0.9 if {name, other} in _OPPOSITES else 1.4 + 0.4 * rank), other
