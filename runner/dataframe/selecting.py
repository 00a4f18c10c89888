"""Selects parts of a node's expressions beside its rows, so that Spark gives their values."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from ...analyzer.logical.expressions import Constant, Expression, Reference
from ...analyzer.logical.functions import Grain, grains
from ...analyzer.logical.nodes import LogicalPlan, Query
from .rebuild import Rebuilder


def selectable(node: LogicalPlan, grain: Grain) -> list[Expression]:
    """Returns the parts of the node's expressions that are in the source and of that grain."""
    if not (node.context.rows if grain == "row" else node.context.groups):
        return []
    found = (
        each for root in node.expressions for each, its in grains(root).items() if its == grain
    )
    names = Counter(each.name.lower() for each in node.visible)

    def is_ambiguous(part: Expression) -> bool:  # once it is selected without its qualifier
        is_plain = part.location and part.location.is_plain_argument
        return bool(is_plain and isinstance(part, Reference) and names[part.name.lower()] > 1)

    return [each for each in dict.fromkeys(found) if is_written(each) and not is_ambiguous(each)]


def column_of(made: Rebuilder, expression: Expression) -> Column:
    """Returns the column for a `selectable` expression."""
    at = expression.location
    assert at
    if at.fragment:
        return F.expr(at.fragment.text)
    column: Column = F.col(_quoted(expression)) if at.is_plain_argument else made[at.call.id]
    return column


def selected(
    made: Rebuilder,
    node: LogicalPlan,
    grain: Grain,
    expressions: Sequence[Expression],
    beside: bool = False,
) -> DataFrame:
    """Returns a frame whose last columns are those expressions, or null where they raise.

    Before them stand a group's keys or, in SQL, its results; and with `beside`, a row's columns.
    """
    source = node.context.rows if grain == "row" else node.context.groups
    assert source
    if isinstance(source, Query):
        places = (each.location and each.location.fragment for each in expressions)
        results = ", ".join(f"{at.text} AS _value_{n}" for n, at in enumerate(places) if at)
        own = "*, " * (grain == "row" and beside)
        frame = made.query(source.call.id, source.before + own + results + source.after)
    else:
        columns = [column_of(made, each).alias(f"_value_{n}") for n, each in enumerate(expressions)]
        frame = (
            made[source.id].select(*["*"] * beside, *columns)
            if grain == "row"
            else made[source.id].agg(*columns)
        )
    return made.spark.attempting(frame)


@dataclass(frozen=True)
class Selection:
    """Makes a `selected` frame. A batch knows a question that it has answered by this."""

    node: LogicalPlan
    grain: Grain
    expressions: tuple[Expression, ...]
    beside: bool = False

    def __call__(self, made: Rebuilder) -> DataFrame:
        return selected(made, self.node, self.grain, self.expressions, self.beside)


def is_written(expression: Expression) -> bool:
    at = expression.location
    if not at or isinstance(expression, Constant):
        return False
    return not at.is_plain_argument or (
        isinstance(expression, Reference) and len(expression.fields) == 1
    )


def _quoted(column: Expression) -> str:
    assert isinstance(column, Reference)
    return f"`{column.name}`" if column.name == column.fields[0].name else column.name
