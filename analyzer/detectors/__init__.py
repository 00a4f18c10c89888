"""The detectors of hazards. Each is a pure function of one observation and the job's plan.

    def detect(seen: KIND, plan: LogicalPlan) -> Hazard | None

It is called on everything of that KIND: a class of `observations`, or of the plan's nodes.
"""

from collections.abc import Callable
from typing import Any, get_type_hints

from ..logical.nodes import LogicalPlan
from . import (
    accumulator,
    always_true,
    driver_table,
    duplicate_key,
    header,
    join_matches,
    loop_variable,
    non_determinism,
    null_column,
    quoted_separator,
    reader_options,
    reader_schema,
    reducer,
    self_comparison,
    shared_object,
    string_order,
    udf_type,
)
from .hazard import Hazard

Detector = Callable[[Any, LogicalPlan], Hazard | None]

# These find faults on their face, and confirm them on the whole input. Causes come before effects.
PLAIN_FAULTS: tuple[Detector, ...] = (
    reader_options.detect,
    header.detect,
    quoted_separator.detect,
    always_true.detect,
    reader_schema.detect,
    null_column.detect,
    join_matches.detect,
)

# The first hazard of the code that a failure's inputs show is given as its cause.
DETECTORS: tuple[Detector, ...] = (
    driver_table.detect,
    duplicate_key.detect,
    loop_variable.detect,
    shared_object.detect,
    reducer.detect,
    udf_type.detect,
    string_order.detect,
    accumulator.detect,
    non_determinism.detect,
    self_comparison.detect,
    *PLAIN_FAULTS,
)


def kind_for(detector: Detector) -> type:
    """Returns the class that the detector's first parameter is annotated with."""
    kind: type = next(iter(get_type_hints(detector).values()))
    return kind
