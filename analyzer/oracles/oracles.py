"""All that the user has said about the outputs."""

import os
from collections.abc import Sequence
from dataclasses import dataclass

from .checks import Check, Finite, Guard, Holds, Labelled, Predicate
from .expected import TOLERANCE, Expected
from .tables import table_format

Guards = Guard | Sequence[Guard]


@dataclass(frozen=True)
class Oracles:
    checks: tuple[Check, ...] = (Finite(),)
    missing: tuple[Predicate, ...] = ()  # each should be true of some output
    table: str = ""  # expected rows that only Spark can read, so that they are no check yet
    key: tuple[str, ...] = ()  # by which those, or a baseline's, are matched
    tolerance: float = TOLERANCE

    @classmethod
    def parse(
        cls,
        tests: Guards = (),
        wrong: Guards = (),
        expected: str | None = None,
        missing: Guards = (),
        tolerance: float = TOLERANCE,
        prefix: str = "--",
        key: Sequence[str] = (),
    ) -> "Oracles":
        """Makes the checks, or refuses one. A refusal puts `prefix` before an option's name."""
        checks: list[Check] = [*map(Holds, _predicates(f"{prefix}test", tests))]
        checks += map(Labelled, _predicates(f"{prefix}wrong", wrong))
        table = ""
        if expected is not None and (form := table_format(expected)):
            table = expected if form == "table" else os.path.abspath(expected)
        elif expected is not None:
            checks.append(Expected.read(expected, tolerance, key))
        wanted = _predicates(f"{prefix}missing", missing)
        chosen = tuple(checks) if checks or wanted or table else cls.checks
        return cls(chosen, wanted, table, tuple(key), tolerance)

    @property
    def given(self) -> bool:
        return (self.checks, self.missing) != (Oracles.checks, ())

    @property
    def expected(self) -> Expected | None:
        return next((check for check in self.checks if isinstance(check, Expected)), None)

    @property
    def words(self) -> list[str]:
        wanted = [f"some output has {predicate.text}" for predicate in self.missing]
        return [check.words for check in self.checks] + wanted


def _predicates(option: str, guards: Guards) -> tuple[Predicate, ...]:
    several = [guards] if isinstance(guards, str) or callable(guards) else guards
    return tuple(Predicate.parse(option, each) for each in several)
