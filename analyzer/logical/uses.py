"""What the rest of a plan does with a node's rows, or with an expression's value."""

from collections.abc import Iterator, Sequence

from .expressions import Alias, Constant, Expression, Field, FunctionCall, Reference, conjuncts
from .functions import is_aggregate
from .lineage import dependencies
from .nodes import Aggregate, Filter, JoinOn, LogicalPlan, Scan, Union, Unknown

# These give the same result however often a row comes.
_IGNORING_REPEATS = frozenset(
    """any_value approx_count_distinct bool_and bool_or collect_set count_distinct countDistinct
    first last max max_by min min_by sum_distinct sumDistinct""".split()
)


def outer_nodes(plan: LogicalPlan) -> list[LogicalPlan]:
    """Lists the nodes outside subqueries, which may name the columns of another query."""
    nodes, outer = list(plan.walk()), {plan}
    for node in reversed(nodes):
        outer.update(node.inputs if node in outer else ())
    return [each for each in nodes if each in outer]


def onward(node: LogicalPlan, plan: LogicalPlan) -> Iterator[LogicalPlan]:
    """Yields the nodes that its rows go through, up to the first that merges or mixes them."""
    readers = {each: reader for reader in plan.walk() for each in reader.inputs}
    while node in readers:
        yield (node := readers[node])
        if isinstance(node, Aggregate | Union | Unknown | Scan):
            return


def own_fields(join: JoinOn) -> tuple[set[Field], set[Field]]:
    """Returns the columns of each side, and those they come from, that the other side lacks."""
    left, right = (dependencies((), side.schema).fields for side in join.inputs)
    return left - right, right - left


def equal_keys(join: JoinOn) -> tuple[list[Expression], list[Expression]] | None:
    """Returns the keys of each side, if all that the join asks is that they be equal."""
    keys: tuple[list[Expression], list[Expression]] = [], []
    sides = own_fields(join)
    for test in conjuncts(join.condition) if join.condition else ():
        if not (isinstance(test, FunctionCall) and test.function == "="):
            return None
        for own, side in zip(keys, sides, strict=True):
            if len(found := [e for e in test.operands if _reads_only(e, side)]) != 1:
                return None
            own += found
    return keys if keys[0] else None


def _reads_only(expression: Expression, fields: set[Field]) -> bool:
    read = {f for each in expression.walk() if isinstance(each, Reference) for f in each.fields}
    return bool(read) and read <= fields


def is_self_join(join: JoinOn) -> bool:
    left, right = ({e for e in side.walk() if not e.inputs} for side in join.inputs)
    return left == right


def compares_sides(join: JoinOn, later: Sequence[LogicalPlan]) -> bool:
    """Whether a later filter compares the two sides, and so picks among the join's pairs."""
    tests = (t for each in later if isinstance(each, Filter) for t in conjuncts(each.condition))
    left, right = own_fields(join)
    return any(read & left and read & right for read in (dependencies([t]).fields for t in tests))


def ignores_repeats(node: Aggregate) -> bool:
    calls = (each for result in node.results for each in result.walk() if is_aggregate(each))
    return all(
        isinstance(call, FunctionCall)
        and (call.function in _IGNORING_REPEATS or any(map(_is_distinct, call.operands)))
        for call in calls
    )


def _is_distinct(operand: Expression) -> bool:
    return isinstance(operand, FunctionCall) and operand.function == "distinct"


def looks_for_unmatched(join: JoinOn, plan: LogicalPlan) -> bool:
    """Whether the job asks which rows of an outer join found no match."""
    return _reads_padding(join, plan, ("is", "isnull", "isnotnull"))


def has_default(join: JoinOn, plan: LogicalPlan) -> bool:
    """Whether the job puts a default in place of the nulls that an outer join gives."""
    later = list(onward(join, plan))
    is_filled = any(each.call.method in ("fillna", "fill") for each in later[-1:])
    is_outer = join.how in ("left", "right", "full")
    return is_outer and (is_filled or _reads_padding(join, plan, ("coalesce", "nvl", "ifnull")))


def _reads_padding(join: JoinOn, plan: LogicalPlan, functions: Sequence[str]) -> bool:
    optional = {"left": [1], "right": [0], "full": [0, 1]}.get(join.how, [])
    padded = {each for side in optional for each in own_fields(join)[side]}
    roots = (each for node in onward(join, plan) for each in node.expressions)
    calls = (each for root in roots for each in root.walk() if isinstance(each, FunctionCall))
    tests = (each for each in calls if each.function.lower() in functions)
    return bool(dependencies(tests).fields & padded)


def users(value: Expression, plan: LogicalPlan) -> Iterator[Expression | None]:
    """Yields the expressions that take the value, under any name; and None if it is an output."""
    parts = [part for node in plan.walk() for root in node.expressions for part in root.walk()]
    for each in parts:
        if not isinstance(each, Alias) and any(_stands_for(e, value) for e in each.operands):
            yield each
    if any(each.definition and _stands_for(each.definition, value) for each in plan.schema):
        yield None


def _stands_for(expression: Expression, value: Expression) -> bool:
    while expression is not value:
        match expression:
            case Alias(operands=[named]):
                expression = named
            case Reference(fields=[Field(definition=Expression() as definition)]):
                expression = definition
            case _:
                return False
    return True


def is_one_of_several_tries(value: Expression, plan: LogicalPlan) -> bool:
    """Whether it only goes into a `coalesce` with other values, as one of several formats does."""
    found = list(users(value, plan))
    return bool(found) and all(
        isinstance(each, FunctionCall)
        and each.function in ("coalesce", "nvl", "ifnull")
        and sum(not isinstance(operand, Constant) for operand in each.operands) > 1
        for each in found
    )


def reads_item_from(array: Expression, position: int, plan: LogicalPlan) -> bool:
    """Whether the job may read an item of the array at that position or a later one."""
    for each in users(array, plan):
        match each:
            case FunctionCall("item" | "getItem" | "get", operands=[_, Constant(int(index))]):
                if index >= position:
                    return True
            case FunctionCall("element_at" | "try_element_at", operands=[_, Constant(int(index))]):
                if index > position:
                    return True
            case _:
                return True
    return False
