"""Numbers that are compared or sorted as strings."""

import re
from collections.abc import Sequence

from ..fields import NUMERAL
from ..logical.nodes import LogicalPlan
from .hazard import Hazard
from .observations import Compared, Comparisons

CAUSE = "numbers are compared as strings"
STRAYS = 2  # such as a header and "n/a", which do not make a field a text
MOSTLY = 0.9
_PADDED = re.compile(r"\s*0\d")
_LABEL_COLUMN = re.compile(r"(?i)(^|[_\W])(id|key|code|zip|no|number|version|sku)$|[a-z]Id$")
_LABELS = """id ids uid code codes zip zipcode postcode sku isbn phone account node vertex label
version userid word token""".split()
_QUANTITIES = """age amount count cost day distance duration hour month price quantity qty rank
rating salary score size temp temperature total week weight bytes minutes seconds points
votes""".split()

Pair = tuple[Compared, Compared]


def detect(seen: Comparisons, plan: LogicalPlan) -> Hazard | None:
    if seen.column and _LABEL_COLUMN.search(seen.column.name):
        return None
    pairs = seen.pairs()
    strings = {each.text for pair in pairs for each in pair}
    numerals = {each for each in strings if NUMERAL.fullmatch(each)}
    is_text = len(strings - numerals - {""}) > min(STRAYS, len(numerals) // 4)
    if is_text or any(map(_PADDED.match, numerals)) or not (pair := _inverted(pairs, numerals)):
        return None
    if all(each.strip().isdigit() for each in numerals) and _are_labels(seen, pair, strings):
        return None
    high, low = (each.text for each in pair)
    where = f" in {seen.column.name}" if seen.column else ""
    return Hazard(
        CAUSE,
        f"{CAUSE}: {high!r} ranks above {low!r}{where}",
        seen.where,
        [f"{high!r} > {low!r}, but {high.strip()} < {low.strip()}"],
        ["Strings are compared a character at a time. Convert these to numbers first."],
        seen.origins(*(each.record for each in pair if each.record)),
        explains_odd_records=True,
    )


def _inverted(pairs: Sequence[Pair], numerals: set[str]) -> Pair | None:
    """Returns a pair whose first is above its second as text, and below it as a number."""
    for pair in pairs:
        low, high = sorted(pair, key=lambda each: each.text)
        if numerals >= {low.text, high.text} and float(high.text) < float(low.text):
            return high, low
    return None


def _are_labels(seen: Comparisons, pair: Pair, strings: set[str]) -> bool:
    """Whole numbers may only name things, and then any order will do.

    What the job calls them decides. Failing that, labels are what it groups or joins by, or only
    puts in order to list them.
    """
    longer = max(pair, key=lambda each: (bool(each.record), len(each.text)))
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", " ".join(seen.names(longer)))
    words = set(re.findall("[a-z]+", spaced.lower()))
    if words.intersection(_QUANTITIES + _LABELS):
        return words.isdisjoint(_QUANTITIES)
    if not all(each.record for each in pair):  # one is a threshold
        return False
    return seen.only_lists or len(strings & seen.keys()) >= MOSTLY * len(strings)
