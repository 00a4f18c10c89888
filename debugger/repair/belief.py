"""Decides which of the edits that pass the oracles, if any, is recommended as the repair.

Under a weak test many edits pass, so passing says almost nothing. An edit is believed only if
something else supports it, nothing speaks against it, and no rival of like standing gives other
results.
"""

import enum
from collections.abc import Hashable, Sequence
from typing import Generic, NamedTuple, Protocol, TypeVar

from ...analyzer.search.influence import FAR

RIVALRY = 1.0  # an edit whose rarity is within so much of another's is about as likely
ODDER = 3.0  # unless its results are striking, and so many times as odd as the other's
LAX = 3  # different results; a test that lets more pass tells no guess from another


class Support(enum.IntEnum):
    """What speaks for an edit besides its passing. A greater one outranks any lesser."""

    NONE = 0
    PLAUSIBLE = 1  # it corrects a slip at the ranked cause, and keeps the passing outputs
    UNDOES_CAUSE = 2  # it undoes what the diagnosis saw happen there
    EXPECTED = 3  # it gives the expected rows


class Objection(enum.Enum):
    """What speaks against an edit, the gravest first. Each value is said of that edit."""

    REMOVES_ROWS = "only makes the failing rows vanish"
    ERASES = "only turns values into null"
    FITS_CONSTANT = "only fits a constant to the oracle"
    REFUTED = "on some records fails on the whole input"
    PARTIAL = "leaves some of the failures"
    ARBITRARY = "leaves it to chance which of several rows is kept or comes first"
    DODGES = "avoids the failure without correcting it"
    BREAKS_RECORDS = "spoils records that passed alone"
    FLATTENS = "makes outputs alike that were different"
    CHANGES_PASSING = "changes outputs that were not found wrong"
    UNCHECKED = "has no right output to bear it out"
    UNCALLED_FOR = "adds code that nothing in the evidence calls for"
    ELSEWHERE = "is not at the cause that the evidence points to"


# An edit with one of these says nothing of where the fault is, or of what an output should be.
VACUOUS = frozenset({Objection.REMOVES_ROWS, Objection.ERASES, Objection.FITS_CONSTANT})
# These leave an edit possible: the outputs that passed a weak test may be wrong too.
_DOUBTS = frozenset(
    {
        Objection.CHANGES_PASSING,
        Objection.ELSEWHERE,
        Objection.FITS_CONSTANT,
        Objection.UNCALLED_FOR,
        Objection.UNCHECKED,
    }
)
# An edit with any other is not worth asking about.
_ASKED = frozenset({Objection.CHANGES_PASSING, Objection.UNCHECKED, Objection.UNCALLED_FOR})


class Passing(Protocol):
    """An edit that passes the oracles."""

    @property
    def rarity(self) -> float:
        """How rare the mistake is that it would correct."""

    @property
    def support(self) -> Support: ...

    @property
    def objections(self) -> set[Objection]: ...

    @property
    def is_guess(self) -> bool:
        """Whether neither the evidence nor the code leads to it."""

    @property
    def oddity(self) -> float:
        """How far what it makes of failing records is from what passing records give."""

    @property
    def keeps_records(self) -> bool | None:
        """Whether the records that pass alone give what they gave, if that is known."""

    @property
    def is_confined(self) -> bool:
        """Whether they do so since it only touches the failing records, or code that those run."""

    @property
    def reshapes(self) -> bool:
        """Whether some column gets values of another type, or its first negative numbers."""

    @property
    def results(self) -> Hashable:
        """What is equal for two edits that give the same outputs."""


Fix = TypeVar("Fix", bound=Passing)


class Belief(NamedTuple, Generic[Fix]):
    recommended: Sequence[Fix] = ()  # they all give the same outputs; the likeliest is first
    disagreeing: Sequence[Fix] = ()  # otherwise, one edit for each of the results in question
    reason: str = ""  # why none is recommended, if any passes


def ranked(fixes: Sequence[Fix]) -> list[Fix]:
    """Returns the edits that say something about the fault, the most credible first."""
    telling = (each for each in fixes if not each.objections & VACUOUS)
    return sorted(
        telling,
        key=lambda each: (not is_credible(each), len(each.objections), -each.support, each.rarity),
    )


def is_credible(fix: Passing) -> bool:
    return bool(fix.support and not fix.objections)


def believe(fixes: Sequence[Fix], is_complete: bool = True) -> Belief[Fix]:
    """`is_complete` says that the search went far enough to meet any rivals."""
    if not fixes:
        return Belief()
    telling = ranked(fixes)
    best = telling[0] if telling else min(fixes, key=lambda each: each.rarity)
    if not is_credible(best):
        objection = next((each for each in Objection if each in best.objections), None)
        why = objection.value if objection else "has nothing else to support it"
        return Belief((), _one_of_each(_possible(telling)), f"the likeliest edit that passes {why}")
    peers = [each for each in telling if is_credible(each) and each.support == best.support]
    alike = [each for each in peers if each.rarity < best.rarity + RIVALRY]
    # Only a rarer edit loses by it, since one that dodges the failure gives very usual results.
    alike = [each for each in alike if each.oddity <= max(ODDER * best.oddity, FAR)]
    alike = [each for each in alike if best.reshapes or not each.reshapes]
    best, *_ = alike = [each for each in alike if each.is_confined] or alike
    rivals = _one_of_each(alike)
    if rivals and best.support != Support.EXPECTED:
        return Belief(
            (), rivals, f"{len(rivals)} edits that pass are about as likely, and disagree"
        )
    if best.support == Support.PLAUSIBLE:
        doubted = [each for each in fixes if each.objections and each.objections <= _DOUBTS]
        doubted = [e for e in doubted if not (best.keeps_records and e.keeps_records is False)]
        likelier = [e for e in doubted if e.rarity < best.rarity and e.results != best.results]
        if likelier:
            why = "a commoner mistake would also explain it, and the oracle cannot tell which it is"
            return Belief((), _one_of_each([best, *ranked(likelier)]), why)
        is_one_of_many = len({each.results for each in fixes}) > LAX and not best.is_confined
        if best.is_guess or is_one_of_many:
            why = "an edit passes, but the evidence does not single it out"
            return Belief((), _one_of_each([best, *_possible(telling)]) or [best], why)
    if not is_complete and best.support != Support.EXPECTED:
        return Belief(reason="an edit passes, but the search ended before its rivals were tried")
    return Belief([each for each in peers if each.results == best.results])


def _possible(fixes: Sequence[Fix]) -> list[Fix]:
    return [each for each in fixes if each.support and each.objections <= _ASKED]


def _one_of_each(fixes: Sequence[Fix]) -> list[Fix]:
    """Returns the first edit that gives each result, or none if they all agree."""
    first: dict[Hashable, Fix] = {}
    for each in fixes:
        first.setdefault(each.results, each)
    return list(first.values()) if len(first) > 1 else []
