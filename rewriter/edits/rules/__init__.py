"""The kinds of edit of Python code. Among edits of one size, those of earlier rules come first."""

from ..rule import Rule
from . import (
    arguments,
    cases,
    comparisons,
    connectives,
    conversions,
    directions,
    drops,
    grouping,
    guards,
    indices,
    methods,
    negations,
    numbers,
    operators,
    reducers,
    siblings,
    steps,
    strings,
    swaps,
    terms,
    units,
    variables,
)

# For the definition of a constant, which can read no other names.
CONSTANT_RULES: tuple[Rule, ...] = (
    numbers.other_number,
    strings.other_string,
    operators.other_operator,
)

# For a suspected operation, and for each operand that is no operation itself.
RULES: tuple[Rule, ...] = (
    *CONSTANT_RULES,
    comparisons.other_comparison,
    cases.further_case,
    connectives.other_connective,
    siblings.sibling,
    variables.other_variable,
    swaps.swap,
    drops.drop,
    grouping.regroup,
    arguments.other_arguments,
    indices.other_bounds,
    guards.guard,
    conversions.convert,
    units.convert_unit,
    negations.negate,
    terms.add_term,
)

# For a method call that makes a step of the plan.
CALL_RULES: tuple[Rule, ...] = (
    methods.other_method,
    reducers.other_reducer,
    directions.other_direction,
    steps.other_steps,
)
