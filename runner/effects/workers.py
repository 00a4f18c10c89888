"""Sends the guard's policy along with each Python function that goes to Spark's workers."""

import operator
import os
import pickle
import pkgutil
from typing import Any

from .guard import Guard, Policy
from .patching import Function, Handler

_MARK = "BIGDEBUG_SANDBOX"  # in the environment of the workers that run guarded functions


class _Call:
    """A call that is made when it is unpickled, and stands for its result."""

    def __init__(self, function: Function, *arguments: Any) -> None:
        self._call = function, arguments

    def __reduce__(self) -> tuple[Any, ...]:
        return self._call


def guarded_command(policy: Policy, pickled: bytes) -> bytes:
    """For Spark Connect, where each session has workers of its own."""
    return pickle.dumps(_after(_Call(_enter, policy), _Call(pickle.loads, pickled)))


def _send_along(guard: Guard, real: Function, /, context: Any, command: Any) -> Any:
    guarded = _after(_Call(_enter_if_marked, guard.policy), command)
    pickled, broadcasts, environment, includes = real(context, guarded)
    # Spark keeps workers apart by their environment, and these are confined for good.
    marked = {**environment, _MARK: os.pathsep.join(guard.policy.writable)}
    return pickled, broadcasts, marked, includes


def _after(first: _Call, command: Any) -> _Call:
    return _Call(operator.getitem, (first, command), 1)


def _enter_if_marked(policy: Policy) -> None:
    """The driver may unpickle the function too."""
    if _MARK in os.environ:
        _enter(policy)


def _enter(policy: Policy) -> None:
    pkgutil.resolve_name(f"{__package__}.guarding:enter_on_worker")(policy)  # which imports this


HANDLERS: dict[str, Handler] = {  # of PySpark 4 and 3
    f"pyspark.{each}:_prepare_for_python_RDD": _send_along for each in ("core.rdd", "rdd")
}
