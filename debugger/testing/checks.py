"""A check that says what is wrong with an output, so that its inputs can be narrowed."""

from typing import Any

from ...analyzer.display import show
from ...analyzer.oracles.checks import Guard, Predicate
from ...reports.text import counted


class CheckFailed(AssertionError):
    def __init__(self, message: str, test: Predicate | None = None) -> None:
        super().__init__(message)
        self.test = test


def assert_all(rdd: Any, test: Guard) -> list[Any]:
    """Collects the RDD, and fails unless it has records and `test` is true of every one.

    `test` is a function of a record, or an expression as for `--test`, such as "value >= 0".
    """
    __tracebackhide__ = True
    holds = Predicate.parse("assert_all", test)
    records: list[Any] = rdd.collect()
    if not records:
        raise AssertionError(f"There is no record to check for {holds.text}.")
    if failing := [record for record in records if not holds(record)]:
        extent = f"{len(failing):,} of {counted(len(records), 'record')}"
        raise CheckFailed(f"{show(failing[0])} fails {holds.text} ({extent})", holds)
    return records
