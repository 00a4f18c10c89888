"""A udf that returns another type than it declares, where Spark loses the value."""

import decimal
import math
import numbers
from typing import Any, cast

from ..display import show
from ..logical.nodes import LogicalPlan
from ..search.records import Ref
from .hazard import Hazard
from .observations import UdfResults


def detect(seen: UdfResults, plan: LogicalPlan) -> Hazard | None:
    if not (lost := first_lost(seen)):
        return None
    row, result, kept = lost
    given, kind = show(result, 60), type(result).__name__
    made = "null" if kept is None else show(kept, 60)
    return Hazard(
        "a udf returns another type than it declares",
        f"a udf that is declared {seen.declared} returns the {kind} {given}, "
        f"and Spark makes it {made}",
        seen.returns or [seen.function],
        [f"{given} ({kind}) became {made} ({seen.declared})"],
        inputs=seen.origins(row),
        explains_odd_records=True,
    )


def first_lost(seen: UdfResults) -> tuple[Ref, Any, Any] | None:
    """Spark also converts many values with no loss."""
    return next((each for each in seen.converted if _is_lost(*each[1:])), None)


def _is_lost(given: Any, kept: Any) -> bool:
    if isinstance(given, numbers.Real | decimal.Decimal):
        if given != given or (kept is not None and not isinstance(kept, numbers.Number)):
            return False  # pandas has NaN for null
        return kept is None or not math.isclose(given, cast(float, kept), rel_tol=1e-6)
    is_absent = type(given).__name__ in ("NAType", "NaTType")
    return not is_absent and (kept is None or str(kept).startswith("[Ljava."))
