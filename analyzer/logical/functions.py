"""What kind of value an expression has: one for each row, one for each group, or none."""

from typing import Literal

from .expressions import (
    Alias,
    CaseWhen,
    Constant,
    Expression,
    FunctionCall,
    Over,
    Reference,
    Star,
    UdfCall,
    When,
)

Grain = Literal["row", "group"]

_AGGREGATES = frozenset(
    """any any_value approx_count_distinct approx_percentile avg bit_and bit_or bit_xor
    bool_and bool_or collect_list collect_set corr count count_distinct count_if
    count_min_sketch covar_pop covar_samp every first first_value grouping grouping_id
    histogram_numeric kurtosis last last_value listagg max max_by mean median min min_by
    mode percentile percentile_approx percentile_cont percentile_disc product regr_avgx
    regr_avgy regr_count regr_intercept regr_r2 regr_slope regr_sxx regr_sxy regr_syy
    skewness some std stddev stddev_pop stddev_samp sum sum_distinct try_avg try_sum
    var_pop var_samp variance countDistinct sumDistinct approxCountDistinct
    approx_top_k approx_top_k_accumulate approx_top_k_combine collect_union measure""".split()
)
_GENERATORS = frozenset(
    """explode explode_outer posexplode posexplode_outer inline inline_outer stack
    json_tuple""".split()
)
_DIRECTIONS = frozenset(
    f"{way}{nulls}" for way in ("asc", "desc") for nulls in ("", "_nulls_first", "_nulls_last")
)
_TESTS = frozenset(
    """= != <=> < <= > >= and or not in between is like rlike
    isNull isNotNull isnull isnotnull""".split()
)
# These, and whatever holds one, cannot be selected beside a row.
_UNSELECTABLE = _GENERATORS | {"subquery", "lambda", "distinct"}


def is_aggregate(expression: Expression) -> bool:
    match expression:
        case FunctionCall(function):
            return function in _AGGREGATES or "agg" in function.split("_")
    return isinstance(expression, UdfCall) and expression.is_aggregate


def aggregates(expression: Expression) -> bool:
    """Whether it merges the rows of a group. The function of a window does not."""
    operands = expression.operands
    if isinstance(expression, Over):
        operands = (*operands[0].operands, *operands[1:])
    return is_aggregate(expression) or any(map(aggregates, operands))


def generates(expression: Expression) -> bool:
    """Whether it makes any number of rows of one."""
    return any(map(is_generator, expression.walk()))


def is_generator(expression: Expression) -> bool:
    return isinstance(expression, FunctionCall) and expression.function in _GENERATORS


def is_direction(expression: Expression) -> bool:
    return isinstance(expression, FunctionCall) and expression.function in _DIRECTIONS


def is_operation(expression: Expression) -> bool:
    """Whether it computes something, as opposed to naming, ordering or holding a value."""
    is_call = isinstance(expression, FunctionCall) and not is_direction(expression)
    return is_call or isinstance(expression, UdfCall | Over | CaseWhen)


def counted_flag(expression: Expression) -> Expression | None:
    """Returns what a `count` is given, if that is a test or a choice of 1 and 0: both count."""
    match expression:
        case FunctionCall("count", operands=[FunctionCall(name) as test]) if name in _TESTS:
            return test
        case FunctionCall("count", operands=[CaseWhen() as case]):
            results = [branch.operands[-1] for branch in case.operands]
            values = {e.value if isinstance(e, Constant) else None for e in results}
            return case if values == {0, 1} else None
    return None


def grains(root: Expression) -> dict[Expression, Grain]:
    """Those of its parts that have a value of their own, the operands first."""
    windowed = {each.operands[0] for each in root.walk() if isinstance(each, Over)}
    found: dict[Expression, Grain | None] = {}
    for each in root.walk():
        within = {found[operand] for operand in each.operands}
        match each:
            case Reference(is_lateral=True):
                merged = (f.definition and aggregates(f.definition) for f in each.fields)
                found[each] = "group" if all(merged) else None
            case Reference(is_resolved=False) | Star():
                found[each] = None
            case FunctionCall(function) if function in _UNSELECTABLE:
                found[each] = None
            case _ if is_aggregate(each):
                found[each] = "group" if each not in windowed or "group" in within else "row"
            case _:
                found[each] = None if None in within else "group" if "group" in within else "row"
    return {
        each: grain
        for each, grain in found.items()
        if grain and not (each in windowed or isinstance(each, Alias | When) or is_direction(each))
    }
