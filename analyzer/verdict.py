"""Decides from the evidence about a finding whether its fault is in the code or in the data."""

import enum

from .findings import Blame


class Evidence(enum.Flag):
    """What was observed about a finding. Pieces of evidence combine with `|`."""

    NONE = 0

    # From comparing failing records with passing ones.
    ODD_RECORD = enum.auto()  # a culprit is unlike the rest of its source
    OWN_PATH = enum.auto()  # failing records run code that passing ones do not
    ALL_FAIL = enum.auto()  # every output is wrong, or nearly every record crashes
    FIRST_LINE = enum.auto()  # only the first line of a file fails, as a header would
    SPREAD = enum.auto()  # many rows that share a condition account for it, and no odd one does
    SHARED_VALUE = enum.auto()  # the outputs depend on a value that came through the driver
    COMPUTED_INPUT = enum.auto()  # an input is the result of code that was not looked into
    NOT_REPRODUCED = enum.auto()  # no replay failed as the run did

    # From finding the mechanism of the failure.
    UNREADABLE_INPUT = enum.auto()  # a file is corrupt, malformed, or not split into lines
    CUT_BY_LIMIT = enum.auto()  # the output was computed, and a limit left it out
    SUSPECT_TABLE = enum.auto()  # a table that the driver built has an odd entry, or lacks one
    DUPLICATE_KEY = enum.auto()  # a join meets a key twice, among keys that are otherwise unique
    HAZARD = enum.auto()  # the failing inputs show a known pitfall of Spark programs
    PLAIN_FAULT = enum.auto()  # they met a fault on its face, such as a reader that splits records

    # From running edited code.
    SMALL_FIX = enum.auto()  # the repair is a small edit that keeps every record
    ONLY_FILTERS_FIX = enum.auto()  # the repair sets records aside


# The first rule whose evidence is all present decides. An experiment outranks a mechanism, since
# it shows what removes the failure. A mechanism outranks a comparison, which is only a correlation.
_RULES: tuple[tuple[Evidence, Blame], ...] = (
    # Setting the records aside would only hide such a fault.
    (Evidence.PLAIN_FAULT, "code"),
    (Evidence.SMALL_FIX, "code"),
    (Evidence.COMPUTED_INPUT, "undecided"),
    (Evidence.ONLY_FILTERS_FIX, "data"),
    # A hazard is a fault whatever the data holds.
    (Evidence.HAZARD, "code"),
    (Evidence.DUPLICATE_KEY, "data"),
    # The fault may be in the table's file, or in the code that parsed it.
    (Evidence.SUSPECT_TABLE, "undecided"),
    (Evidence.UNREADABLE_INPUT, "data"),
    (Evidence.CUT_BY_LIMIT, "code"),
    # A comparison means nothing unless replays fail as the run did.
    (Evidence.NOT_REPRODUCED, "undecided"),
    (Evidence.ODD_RECORD | Evidence.SPREAD, "undecided"),
    # A valid record also looks odd if it is a header, or is meant for a rare branch, such as one
    # for another unit. Nor can a few odd records explain why everything fails.
    (Evidence.ODD_RECORD | Evidence.FIRST_LINE, "undecided"),
    (Evidence.ODD_RECORD | Evidence.OWN_PATH, "undecided"),
    (Evidence.ODD_RECORD | Evidence.ALL_FAIL, "undecided"),
    (Evidence.ODD_RECORD, "data"),
    (Evidence.OWN_PATH, "code"),
    (Evidence.ALL_FAIL | Evidence.SHARED_VALUE, "undecided"),  # which one bad record can spoil
    (Evidence.ALL_FAIL, "code"),
)


def verdict(evidence: Evidence) -> Blame:
    """Returns what is to blame."""
    return next((blame for needed, blame in _RULES if needed in evidence), "undecided")
