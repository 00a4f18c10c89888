"""A pattern of dates has a field that its other fields make no sense with."""

import re
from collections.abc import Iterator

from ...logical.expressions import Constant, FunctionCall
from ..cells import Cell
from .occurrence import Occurrence, Trial

_TAKING_PATTERNS = re.compile(r"date_format|(try_)?to_(date|timestamp\w*)|\w*unix_?time\w*")
_QUOTED = re.compile(r"'[^']*'")
# What marks each confusion in the letters of a pattern, and what the field really is.
_CONFUSIONS = {
    r"^(?!.*[Hhks])(?=.*[yd]).*?(m+)": "minutes",
    r"[Hh]\W(M+)": "months",
    r"^(?=.*M).*?(D+)": "days of the year",
    r"^(?!.*a).*?(h+)": "hours up to 12",
}


def confused_field(cell: Cell, trial: Trial) -> Iterator[Occurrence]:
    match cell.part:
        case FunctionCall(name, operands=[_, Constant(str(pattern))]) as call:
            for mark, meaning in _CONFUSIONS.items() if _TAKING_PATTERNS.fullmatch(name) else ():
                if found := re.search(mark, _QUOTED.sub("", pattern)):
                    text = f"in the pattern {pattern!r}, {found[1]} stands for {meaning}"
                    yield Occurrence("confused-field", call, True, text)
                    return
