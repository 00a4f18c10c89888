"""The keys of a join, and the columns that each side gives it."""

from typing import Any

from ..logical.expressions import Expression, FunctionCall, Reference, conjuncts
from ..logical.nodes import JoinOn
from .tables import UNKNOWN, Row, Table, value_of

# By a join's type, the sides that a row can lack, and those whose rows need a match.
OPTIONAL = {"left": (1,), "right": (0,), "full": (0, 1)}
REQUIRED = {"left": (1,), "right": (0,), "semi": (0,), "anti": (0,), "inner": (0, 1)}


def key_pairs(join: Table) -> list[tuple[Expression, Expression]]:
    """Returns the expressions that the join requires to be equal, that of the left side first."""
    assert isinstance(join.node, JoinOn)
    left, right = join.inputs
    pairs = []
    for test in conjuncts(join.node.condition) if join.node.condition else ():
        match test:
            case FunctionCall("=" | "<=>", operands=[one, other]):
                ways = (one, other), (other, one)
                pairs += [(a, b) for a, b in ways if _reads(a, left) and _reads(b, right)][:1]
    return pairs


def key_of(row: Row, keys: list[Expression], joined: Row | None = None) -> list[Any]:
    """Returns the keys of one side's row. Only the `joined` row has those that are computed."""
    values = ((each, value_of(row, each)) for each in keys)
    return [joined.values.get(e, v) if joined and v is UNKNOWN else v for e, v in values]


def positions(join: Table, side: int) -> dict[int, int]:
    """Returns, for each column of the join that the side has, its position in that side."""
    assert isinstance(join.node, JoinOn)
    if join.node.how in ("semi", "anti") and side:
        return {}
    using = [each.lower() for each in join.node.using]
    names = [[each.name.lower() for each in table.node.schema] for table in join.inputs]
    keys = {at: names[side].index(name) for at, name in enumerate(using) if name in names[side]}
    start = len(using) + side * (len(names[0]) - len(using))
    others = (at for at in range(len(names[side])) if at not in keys.values())
    found = keys | dict(enumerate(others, start))
    return {at: own for at, own in found.items() if at < len(join.node.schema)}


def lacks(row: Row, side: int) -> bool:
    """Returns whether an outer join made the row without a match on that side."""
    node = row.table.node
    assert isinstance(node, JoinOn)
    if row.parents[side] or side not in OPTIONAL.get(node.how, ()):
        return False
    return bool(row.parents[1 - side]) and row.table.is_complete


def _reads(expression: Expression, side: Table) -> bool:
    references = [each for each in expression.walk() if isinstance(each, Reference)]
    return bool(references) and all(
        each.is_resolved and any(side.position(column) is not None for column in each.fields)
        for each in references
    )
