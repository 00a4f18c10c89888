"""The kinds of edit of a DataFrame call or of SQL. A rule is a function of one part of a plan."""

from collections.abc import Callable, Iterator

from ..mutations import Mutation, Target
from .columns import other_column
from .constants import other_constant
from .counts import narrower_count
from .defaults import default_value
from .descending import descending
from .duplicates import without_duplicates
from .grouping import regrouped
from .guards import guarded
from .joins import other_join
from .moves import earlier_step
from .needless import needless_step
from .negations import negation
from .null_safety import null_safe
from .operators import joined_text, other_operator
from .order import other_order
from .siblings import sibling_function
from .sides import missing_key, other_side
from .terms import lost_term
from .values import other_value
from .windows import other_frame, other_partition, tie_break
from .wrappers import lost_function

RULES: tuple[Callable[[Target], Iterator[Mutation]], ...] = (
    other_operator,
    joined_text,
    other_order,
    regrouped,
    narrower_count,
    sibling_function,
    needless_step,
    guarded,
    other_join,
    without_duplicates,
    other_constant,
    other_column,
    other_value,
    descending,
    lost_function,
    lost_term,
    negation,
    null_safe,
    default_value,
    other_side,
    missing_key,
    other_frame,
    tie_break,
    other_partition,
    earlier_step,
)
