"""Remembers, for as long as an error lives, the frame or the RDD's call whose action raised it."""

from typing import Any

_CRASHED = "_bigdebug_crashed"


class _Crashed:
    def __init__(self, subject: Any = None) -> None:
        self.subject = subject

    def __reduce__(self) -> tuple[Any, ...]:
        return _Crashed, ()  # an error may be pickled, and Spark's objects cannot


def note_crash(error: BaseException, subject: Any) -> None:
    vars(error)[_CRASHED] = _Crashed(subject)


def crashed_in(error: BaseException) -> Any:
    """Returns None if no recorded action raised it."""
    return vars(error).get(_CRASHED, _Crashed()).subject
