"""A reducer whose result depends on how the records fall into partitions."""

import ast
import itertools
import math
from typing import Any

from ..display import show
from ..fields import as_number, leaves
from ..logical.nodes import LogicalPlan
from ..values import ROUNDING, Difference, canonical, differences, parts
from .hazard import Hazard
from .observations import Reducer, Regrouping

SHOWN = 60  # characters of a value
ROUNDED = 0.01  # of the largest value, for a reducer that rounds


def detect(seen: Reducer, plan: LogicalPlan) -> Hazard | None:
    for each in seen.regroupings():
        if difference := _breach(seen, each):
            one, other = (seen.onward(each.key, result) for result in each.results)
            if not one or canonical(one) != canonical(other):  # `keys()` would make them the same
                return _hazard(seen, each, difference)
    return None


def _breach(seen: Reducer, tried: Regrouping) -> Difference | None:
    """Returns where the results differ by more than rounding, or a choice among equals."""
    values, result = _values(tried), tried.results[0]
    found = list(differences(*tried.results, _slack(seen, values, result)))
    given = {canonical(leaf) for value in values for _, leaf in leaves(value)}
    differing = (leaf for each in found for _, leaf in leaves((each.one, each.other)))
    is_choice = all(canonical(leaf) in given for leaf in differing)
    is_free = is_choice and (tried.is_tie or all(_in_list(result, each) for each in found))
    return None if is_free else found[0]


def _values(tried: Regrouping) -> list[Any]:
    return list(itertools.chain(*tried.arrangements[0]))


def _in_list(result: Any, difference: Difference) -> bool:
    if isinstance(difference.one, set | frozenset):
        return len(difference.one) == len(difference.other)
    for key in difference.path:
        if isinstance(result, list):
            return parts(difference.one) is None and parts(difference.other) is None
        result = (parts(result) or {})[key]
    return False


def _slack(seen: Reducer, values: list[Any], result: Any) -> float:
    numbers = (as_number(leaf) for _, leaf in leaves(values) if not isinstance(leaf, int))
    largest = max((abs(n) for n in numbers if n is not None and math.isfinite(n)), default=1e-3)
    if not seen.rounds:
        return ROUNDING * largest
    floats = [repr(leaf) for _, leaf in leaves((values, result)) if isinstance(leaf, float)]
    digits = len(floats[-1].partition(".")[2]) if floats else 0
    return min(len(values) * 10.0**-digits, max(ROUNDED * largest, ROUNDED * len(values)))


def _hazard(seen: Reducer, tried: Regrouping, difference: Difference) -> Hazard:
    cause, method = f"the reducer is not {tried.law}", seen.call.method
    at = [_item(each, difference) for each in seen.returns]
    plain = seen.without_zero(_values(tried)) if seen.arguments else None
    if plain is not None and not any(_breach(seen, each) for each in plain):
        cause, at = "the zero value is added once for each partition", [seen.arguments[0], *at]
    elif seen.arguments and not at:
        at = [seen.arguments[0 if "educe" in method else -1]]
    notes = [
        f"{seen.place} folds each partition's values, shown in brackets, and then the "
        "partitions' results in any order. So its answer changes with the partitioning."
    ]
    inputs = seen.origins(*tried.records)
    if seen.is_sampled and len(inputs) > len(tried.records):
        notes.append("These values were computed from part of the input.")
    one, other = results = [show(each, SHOWN) for each in tried.results]
    whose = f" for the key {show(tried.key, SHOWN)}" if "ByKey" in method else ""
    values = [
        f"{' then '.join(map(_listed, partitions))} gives {result}"
        for partitions, result in zip(tried.arrangements, results, strict=True)
    ]
    summary = f"{cause}: the same values give {one} or {other}{whose}"
    return Hazard(cause, summary, at, values, notes, inputs)


def _item(result: ast.AST, difference: Difference) -> ast.AST:
    """Returns the item of a returned tuple that made the difference."""
    for index in difference.path:
        if not (isinstance(result, ast.Tuple | ast.List) and index in range(len(result.elts))):
            break
        result = result.elts[index]
    return result


def _listed(values: list[Any]) -> str:
    return f"[{', '.join(show(value, SHOWN) for value in values)}]"
