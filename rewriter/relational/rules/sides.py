"""The same column from the other side of a join, or a key that both sides have and it lacks."""

from collections.abc import Iterator
from dataclasses import replace

from ....analyzer.logical.expressions import Field, FunctionCall, Reference, apply, conjuncts
from ....analyzer.logical.nodes import JoinOn
from ..mutations import Mutation, SideColumn, Target
from .wrappers import under_its_name

KEYS = 3  # that are tried


def other_side(target: Target) -> Iterator[Mutation]:
    column, parent, _, node = target
    if not (isinstance(column, Reference) and len(column.fields) == 1 and "." not in column.name):
        return
    beside = parent.operands if isinstance(parent, FunctionCall) else ()
    taken = {field for each in beside if isinstance(each, Reference) for field in each.fields}
    joins = (each for each in node.walk() if isinstance(each, JoinOn))
    found = {other: join for join in joins for other in _counterparts(join, column.fields[0])}
    for other, join in found.items():
        if other in node.visible and other not in taken:
            new = SideColumn(other.name, (other,), join=join)
            named = new if other.name == column.name else under_its_name(target, new)
            yield Mutation("side", 1.4, column, named)
            if join.how == "full":  # where either side may lack it
                either = apply("coalesce", column, new)
                yield Mutation("side", 1.4, column, under_its_name(target, either))


def missing_key(target: Target) -> Iterator[Mutation]:
    part, _, _, join = target
    if not (isinstance(join, JoinOn) and join.condition):
        return
    last = conjuncts(join.condition)[-1]
    if part is not (join if join.using else last):
        return
    read = {each.name for each in join.condition.walk() if isinstance(each, Reference)}
    left, right = (side.schema for side in join.inputs)
    shared = [(a, b) for a in left for b in right if a.name == b.name and a.name not in read]
    for pair in shared[:KEYS]:
        if join.using:
            yield Mutation("key", 2, join, replace(join, using=(*join.using, pair[0].name)))
        else:
            test = apply("=", *(SideColumn(each.name, (each,), join=join) for each in pair))
            yield Mutation("key", 2, last, apply("and", last, test))


def _counterparts(join: JoinOn, column: Field) -> Iterator[Field]:
    """Yields the columns of the other side that have its name, or that the join equates it with."""
    tests = conjuncts(join.condition) if join.condition else ()
    equated = (
        {field for each in test.operands if isinstance(each, Reference) for field in each.fields}
        for test in tests
        if isinstance(test, FunctionCall) and test.function in ("=", "<=>")
    )
    partners = {each for fields in equated if column in fields for each in fields}
    for own, other in (join.inputs, join.inputs[::-1]):
        if column in own.schema:
            yield from (e for e in other.schema if e.name == column.name or e in partners)
