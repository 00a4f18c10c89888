"""An entry of a table from the driver that is unlike the others, or whose key all but matched."""

import itertools
from collections.abc import Iterator, Mapping

from ..display import show
from ..logical.nodes import LogicalPlan
from ..mismatches import contrast, near_match
from ..search.influence import Norm
from ..verdict import Evidence
from .hazard import Hazard
from .observations import Lookup, Lookups

CAUSE = "a value comes from a table that the driver made"
COMPARED = 2000  # values of a table


def detect(seen: Lookups, plan: LogicalPlan) -> Hazard | None:
    """An ordinary entry gets only a note, since lineage cannot follow a value into the table."""
    found = [(each, *said) for each in seen.lookups for said in _described(each)]
    if not found:
        return None
    lookup, words, doubt = min(found, key=lambda each: not each[2])
    words = f"{words}; {doubt}" if doubt else words
    notes = [f"{words}. {lookup.origin} No trace goes further."]
    at, evidence = ([lookup.definition], Evidence.SUSPECT_TABLE) if doubt else ([], Evidence.NONE)
    return Hazard(CAUSE, words, at, [words], notes, evidence=evidence)


def _described(lookup: Lookup) -> Iterator[tuple[str, str]]:
    """Yields what the table has for the key, and why that looks wrong if it does."""
    name, table, key = lookup.name, lookup.table, lookup.key
    if isinstance(table, list | tuple) and isinstance(key, int) and key in range(len(table)):
        table = dict(enumerate(table))
    if not isinstance(table, Mapping | set | frozenset | list):
        return
    if key not in table:
        doubts = [f"it has {contrast(key, each)}" for each in near_match(key, table)]
        yield f"`{name}` lacks {show(key, 80)}", "".join(doubts)
    elif isinstance(table, Mapping):
        others = [value for each, value in itertools.islice(table.items(), COMPARED) if each != key]
        is_odd = len(others) > 1 and Norm(others).oddity(table[key]).striking
        doubt = f"others are like {show(others[len(others) // 2], 80)}" if is_odd else ""
        yield f"`{name}` holds {show(table[key], 80)} for {show(key, 80)}", doubt
