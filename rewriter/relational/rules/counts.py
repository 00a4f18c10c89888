"""A count of only the rows where a flag is set, or of those that an outer join matched."""

from collections.abc import Iterator
from dataclasses import replace

from ....analyzer.logical.expressions import CaseWhen, Constant, FunctionCall, Star
from ....analyzer.logical.functions import counted_flag
from ....analyzer.logical.nodes import JoinOn
from ..mutations import Mutation, SideColumn, Target

_OPTIONAL = {"left": 1, "right": 0}


def narrower_count(target: Target) -> Iterator[Mutation]:
    count, _, _, node = target
    if not (isinstance(count, FunctionCall) and count.function == "count"):
        return
    if flag := counted_flag(count):
        name = "sum" if isinstance(flag, CaseWhen) else "count_if"
        yield Mutation("count", 1.2, count, replace(count, function=name))
    elif all(isinstance(each, Constant | Star) for each in count.operands):
        joins = (e for e in node.walk() if isinstance(e, JoinOn) and e.how in _OPTIONAL)
        for join in joins:
            side = join.inputs[_OPTIONAL[join.how]]
            own = (e for e in side.schema if e in node.visible and e.name not in join.using)
            for column in list(own)[:1]:  # a table's first column is seldom null
                counted = SideColumn(column.name, (column,), join=join)
                yield Mutation("count", 1.4, count, replace(count, operands=(counted,)))
