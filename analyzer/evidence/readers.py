"""What a reader's schema did to the fields of a line."""

import json
import math
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from ..logical.expressions import Expression
from ..logical.nodes import LogicalPlan
from ..logical.printing import as_sql
from ..oracles.cells import NUMBER


@dataclass(frozen=True, eq=False)
class Declaration(Expression):
    """A column as the schema of a reader has it."""

    name: str
    reader: LogicalPlan


def fields_of_json(text: str) -> Mapping[str, Any]:
    try:
        given = json.loads(text, parse_float=str)
    except (ValueError, RecursionError):  # which is an event of the whole record
        return {}
    return given if isinstance(given, dict) else {}


def misread_cells(
    names: Sequence[str], cells: Sequence[Any], given: Mapping[str, Any]
) -> Iterator[tuple[int, tuple[str, str]]]:
    """Yields the position of each cell that lost what the line has, with its event."""
    spare = {_bare(name): name for name in given.keys() - {*names} if given[name] is not None}
    for at, (name, value) in enumerate(zip(names, cells, strict=False)):
        if value is None and name not in given and (other := spare.get(_bare(name))):
            yield at, ("reader-misnamed", f"the schema has `{name}`, and the line has `{other}`")
        elif isinstance(value, Decimal) and _is_far(value, text := str(given.get(name)).strip()):
            yield at, ("reader-rounded", f"the type of {name} made {as_sql(value)} of {text}")


def _is_far(value: Decimal, text: str) -> bool:
    """A rounding that loses under 1% is usually meant, as that to cents is."""
    return bool(NUMBER.fullmatch(text)) and not math.isclose(value, float(text), rel_tol=0.01)


def _bare(name: str) -> str:
    return re.sub(r"[\W_]", "", name).lower()
