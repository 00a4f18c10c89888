"""The expressions of an analysed plan as Python trees, and their values on some rows."""

import contextlib
import dataclasses
import functools
import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from ....analyzer.display import cut, show
from ....rewriter.probes.spectrum import VALUE_WIDTH
from ....runner.dataframe.catalyst.errors import SparkError
from ....runner.dataframe.catalyst.replay import Replay, Rows
from ....runner.dataframe.catalyst.session import Catalyst, Java, items
from ....runner.dataframe.catalyst.tagging import Spot
from .sql import predicate_start

_WRITTEN_CAST = re.compile(r"(?is)(try_)?cast\s*\(.*|[\w.`]+\s*::.*")
_COMPUTE_NOTHING = ("Alias", "SortOrder", "WindowSpecDefinition", "SpecifiedWindowFrame")
_NO_VALUE = ("WINDOW_EXPRESSION", "GENERATOR", "PLAN_EXPRESSION")


class Fragment(NamedTuple):
    """A part of some SQL text."""

    whole: str
    start: int
    end: int

    @property
    def text(self) -> str:
        return self.whole[self.start : self.end]


Values = dict["Tree", Any]


class Tree:
    def __init__(self, expression: Java) -> None:
        self.java = expression
        self.kind: str = expression.nodeName()

    @functools.cached_property
    def operands(self) -> list["Tree"]:
        is_leaf = self.kind in ("AttributeReference", "Literal")
        return [] if is_leaf else [Tree(each) for each in items(self.java.children())]

    @functools.cached_property
    def name(self) -> str:
        """Of a column."""
        return str(self.java.name()) if self.kind == "AttributeReference" else ""

    @functools.cached_property
    def alias(self) -> str | None:
        return str(self.java.name()) if self.kind == "Alias" else None

    @functools.cached_property
    def fragment(self) -> Fragment | None:
        """Where it was written, if that was in SQL. Spark adds casts of its own."""
        if self.kind in _COMPUTE_NOTHING or not self.operands:
            return None
        origin = self.java.origin()
        if not ((text := origin.sqlText()).isDefined() and origin.startIndex().isDefined()):
            return None
        whole, start, end = text.get(), origin.startIndex().get(), origin.stopIndex().get() + 1
        found = Fragment(whole, predicate_start(whole, start), end)
        return found if self.kind != "Cast" or _WRITTEN_CAST.fullmatch(found.text) else None

    @property
    def bare(self) -> "Tree":
        """Without the casts around it."""
        return self.operands[0].bare if self.kind == "Cast" else self

    def within(self) -> Iterator["Tree"]:
        """The operands come first."""
        for operand in self.operands:
            yield from operand.within()
        yield self

    def conjuncts(self) -> list["Tree"]:
        return [c for o in self.operands for c in o.conjuncts()] if self.kind == "And" else [self]

    def columns(self, values: Values) -> dict[str, Any]:
        """The values of those that it reads."""
        return {each.name: values[each] for each in self.within() if each.name and each in values}

    def describe(self, values: Values, text: str) -> str:
        """Such as "pay / hours = 15.0, where pay = 120.0, hours = 8"."""
        said = cut(" ".join(text.split()), VALUE_WIDTH)
        said += f" = {shown(values[self])}" if self in values else ""
        read = ", ".join(f"{name} = {shown(each)}" for name, each in self.columns(values).items())
        return cut(f"{said}, where {read}", 3 * VALUE_WIDTH) if read else said


def shown(value: object) -> str:
    return "null" if value is None else show(value, VALUE_WIDTH)


def evaluated(
    replay: Replay, spot: Spot, roots: Sequence[Tree], where: Java = None, limit: int = 0
) -> tuple[Rows, list[Values]]:
    """The spot's rows, each with the values of every part that has one. What raises is null."""
    catalyst, rows = replay.catalyst, spot.rows
    parts = [each for root in roots for each in _valued(catalyst, root, spot.merged is not None)]
    tried = [catalyst.make("TryEval", each.java) for each in parts]
    if spot.merged is not None:
        kept = items(spot.merged.aggregateExpressions())[len(spot.expressions) :]
        named = [catalyst.named(each) for each in tried]
        plan = catalyst.changed(spot.merged, aggregateExpressions=catalyst.seq([*kept, *named]))
        rows, tried = dataclasses.replace(rows, plan=plan), [e.toAttribute() for e in named]
    with contextlib.suppress(*SparkError):  # Arrow lacks some of Spark's types
        found = replay.query(rows, tried, where, limit)
        return found, [dict(zip(parts, row, strict=True)) for row in found.listed()]
    found = replay.query(rows, [], where, limit)
    return found, [{}] * len(found)


def _valued(catalyst: Catalyst, tree: Tree, of_groups: bool) -> Iterator[Tree]:
    is_merged = catalyst.holds(tree.java, "AGGREGATE_EXPRESSION")
    if (of_groups and not is_merged) or tree.kind == "LambdaFunction":
        return
    if tree.kind not in ("AggregateExpression", "WindowExpression"):
        for operand in tree.operands:
            yield from _valued(catalyst, operand, of_groups)
    has_value = tree.kind not in _COMPUTE_NOTHING and not catalyst.holds(tree.java, *_NO_VALUE)
    if has_value and is_merged == of_groups:
        yield tree
