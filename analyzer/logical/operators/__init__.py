"""What each method of a DataFrame means. An operator is a module with `METHODS` and `lift`."""

from collections.abc import Callable

from ..calls import FrameCall
from ..nodes import LogicalPlan
from . import (
    aggregate,
    distinct,
    filters,
    join,
    limit,
    project,
    query,
    rename,
    sort,
    union,
    unknown,
)

OPERATORS: dict[str, Callable[[FrameCall], LogicalPlan]] = {
    method: operator.lift
    for operator in (
        aggregate,
        distinct,
        filters,
        join,
        limit,
        project,
        query,
        rename,
        sort,
        union,
    )
    for method in operator.METHODS
}

__all__ = ["OPERATORS", "unknown"]
