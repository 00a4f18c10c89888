"""When two failures have one cause, and what sets a cause apart from passing records."""

from dataclasses import dataclass, field

from ...analyzer.oracles.checks import Check
from ...analyzer.search.influence import Oddity
from ...analyzer.search.records import Records, Ref
from ...analyzer.verdict import Evidence
from .inquiry import Case
from .localize import Marks

MOST_TESTS = 24  # failing ones, of one cause


@dataclass
class Cause:
    """What sets a case apart from the records that pass."""

    case: Case
    output: Ref
    check: Check  # that the output fails
    marks: Marks = field(default_factory=Marks)
    odd: tuple[int, Oddity] | None = None  # a source, and how the culprit is unlike the rest of it
    further: Records = field(default_factory=Records)  # the culprits of the cases it absorbed

    def absorb(self, other: "Cause") -> None:
        mine, theirs = self.case, other.case
        mine.outputs |= theirs.outputs
        if theirs.hold is None and mine.hold is None:
            mine.failing = list(dict.fromkeys(mine.failing + theirs.failing[:1]))[:MOST_TESTS]
        if theirs.reproduced or other.odd or other.marks.exclusive:  # or else they are a guess
            self.further |= theirs.culprits
        if not self.marks.telling <= other.marks.ran:  # then they ran by chance
            shared = self.marks.telling & other.marks.ran
            self.marks = Marks(self.marks.ran, shared, self.marks.exclusive and bool(shared))
        if other.odd is None and self.marks.telling:
            self.odd = None


def same_cause(first: Cause, second: Cause, few: bool) -> bool:
    """Returns whether they are one fault. Among `few` failures, each bad value is its own."""
    one, other = first.marks, second.marks
    if first.case.culprits & second.case.culprits or (one.exclusive and one.telling <= other.ran):
        return True
    if one.telling & other.telling:
        return True
    if first.odd and second.odd:
        return _kind(first.odd, few) == _kind(second.odd, few)
    if first.odd or second.odd:
        plain = other if first.odd else one
        return not plain.exclusive or plain.telling <= (one if first.odd else other).ran
    if one.exclusive and other.exclusive:
        return other.telling <= one.ran
    return first.check is second.check


def _kind(odd: tuple[int, Oddity], few: bool) -> tuple[object, ...]:
    source, oddity = odd
    return source, oddity.field, oddity.kind, few and repr(oddity.value)


def evidence_of(cause: Cause, everything_fails: bool) -> Evidence:
    marks = cause.marks
    # A path that few passing records take counts too, if several odd records take it.
    has_own_path = marks.exclusive or (cause.odd and marks.telling and len(cause.further) > 1)
    observed = {
        Evidence.NOT_REPRODUCED: cause.case.failure.general and not cause.case.reproduced,
        Evidence.ODD_RECORD: cause.odd,
        Evidence.OWN_PATH: has_own_path,
        Evidence.ALL_FAIL: everything_fails,
    }
    return Evidence(sum(each.value for each, holds in observed.items() if holds))
