"""The kinds of edit of a DataFrame call or of SQL. A rule is a function of one part of a plan."""

from collections.abc import Callable, Iterator

from ..mutations import Mutation, Target
from .columns import other_column
from .constants import other_constant
from .descending import descending
from .duplicates import without_duplicates
from .guards import guarded
from .joins import other_join
from .needless import needless_step
from .operators import other_operator
from .order import other_order
from .siblings import sibling_function
from .terms import lost_term
from .values import other_value
from .wrappers import lost_function

RULES: tuple[Callable[[Target], Iterator[Mutation]], ...] = (
    other_operator,
    other_order,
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
)
