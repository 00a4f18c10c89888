"""The columns of steps that calls and SQL have in common."""

from collections.abc import Sequence
from dataclasses import replace
from functools import reduce

from .expressions import Expression, Field, Location, Schema, apply, refer, resolve
from .nodes import JoinType, LogicalPlan, Unknown
from .types import Columns


def join_schema(left: Schema, right: Schema, how: JoinType, using: Sequence[str]) -> Schema:
    """The keys of `using` come first, and once."""
    pairs = [(resolve([name], left), resolve([name], right)) for name in using]
    shared = {each for pair in pairs for key in pair if key.is_resolved for each in key.fields}
    keys = [
        Field(name, definition=apply("coalesce", one, other))
        if how == "full" or not (one.is_resolved and other.is_resolved)
        else (other if how == "right" else one).fields[0]
        for name, (one, other) in zip(using, pairs, strict=True)
    ]
    sides = left if how in ("semi", "anti") else left + right
    return *keys, *(each for each in sides if each not in shared)


def equal_keys(
    left: Schema, right: Schema, keys: Sequence[tuple[str, Location | None]]
) -> Expression | None:
    """The condition of a join that names its keys."""
    tests = (apply("=", resolve([name], left, at), resolve([name], right)) for name, at in keys)
    return all_of(list(tests))


def all_of(tests: Sequence[Expression]) -> Expression | None:
    return reduce(lambda one, other: apply("and", one, other), tests) if tests else None


def union_schema(first: Schema, *others: Schema) -> Schema:
    """Columns are matched by position."""
    return tuple(
        Field(own[0].name, definition=apply("union", *map(refer, own)))
        for own in zip(first, *others, strict=False)
    )


def unknown_schema(columns: Columns, inputs: Schema) -> Schema:
    anything = apply("unknown", *map(refer, inputs))
    return tuple(Field(name, kind, anything) for name, kind in columns)


def conformed(node: LogicalPlan, columns: Columns | None) -> LogicalPlan:
    """With the names and types that Spark gives. If they contradict ours, nothing is assumed."""
    if columns is None:
        return node
    pairs = list(zip(node.schema, columns, strict=False))
    if len(node.schema) != len(columns) or any(
        own.name.lower() not in ("", name.lower()) for own, (name, _) in pairs
    ):
        schema = unknown_schema(columns, node.schema + node.visible)
        return Unknown(
            step=node.step,
            call=node.call,
            invocation=node.invocation,
            inputs=(node,),
            schema=schema,
        )
    typed = (
        own
        if (own.name, own.type) == (name, kind)
        else Field(name, kind, own.definition or refer(own), own.qualifier)
        for own, (name, kind) in pairs
    )
    return replace(node, schema=tuple(typed))
