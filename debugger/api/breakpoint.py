"""Simulated breakpoints: nothing was paused, and records are computed again when asked for."""

import functools
from collections.abc import Callable
from typing import Any

from ...analyzer.closures import dumps
from ...analyzer.errors import Refusal
from ...runner.stages.live.functions import supplied
from ..dataflow.interactive import Intervention
from .opened import Opened
from .table import ShownAsTable, Table
from .trace import Trace, rerun


class Breakpoint(ShownAsTable):
    """A point just after a step, from which to see that step's records or to resume."""

    def __init__(self, opened: Opened, stage: int, step: int) -> None:
        self._opened, self._stage, self._step = opened, stage, step
        self.step = opened.addresses.label(step)

    @functools.cached_property
    def records(self) -> Trace:
        return Trace._whole(self._opened, self._stage, self._step)

    def _table(self) -> Table:
        return self.records.page()

    def step_over(self) -> "Breakpoint":
        """Returns the breakpoint after the next step."""
        return Breakpoint(self._opened, self._stage, self._next())

    def resume(self, replace: Callable[..., Any] | str | None = None) -> Table:
        """Returns the action's outputs, with `replace` in place of the next step's function.

        Earlier stages do not run again, nor does the script, and nothing is saved.
        """
        opened, change, how = self._opened, Intervention(), f"from {self.step}"
        if replace is not None:
            fix, step = supplied(replace), self._next_with_function()
            change = Intervention(functions={step: fix})
            how = f"with a new function at {opened.addresses.label(step)}"
        return rerun(opened, self._stage, change, how)

    def pdb(self, record: int | Trace = 0) -> Any:
        """Takes one of `records` into pdb, inside the next function, and returns its result."""
        chosen = self.records[record] if isinstance(record, int) else record
        if chosen._records.steps != [self._step]:
            raise Refusal(f"Choose a record from those at {self.step}.")
        with self._opened.calling():
            step = self._next_with_function()
            return self._opened.dataflow(self._stage).call(chosen[0]._records, step, _in_pdb)

    def _next(self) -> int:
        opened = self._opened
        after = opened.addresses.neighbours(self._step, True) & opened.dataflow(self._stage).steps
        if not after:
            raise Refusal(f"No step follows {self.step}: its records are the outputs.")
        return min(after)

    def _next_with_function(self) -> int:
        opened, step = self._opened, self._next()
        with opened.calling():
            kinds = set(map(_identity, opened.dataflow(self._stage).functions(step)))
        if len(kinds) != 1:
            raise Refusal(
                f"The next step, {opened.addresses.label(step)}, has "
                f"{'several functions' if kinds else 'no function'} of yours. "
                "Stand before a step that has one, or edit the script and run it again."
            )
        return step


def _identity(function: Callable[..., Any]) -> object:
    return getattr(function, "__code__", None) or dumps(function)


def _in_pdb(function: Callable[..., Any], *arguments: Any) -> Any:
    import pdb

    debugger = pdb.Pdb(skip=[f"{__name__.partition('.')[0]}.*"], nosigint=True)
    try:
        return debugger.runcall(function, *arguments)
    except Exception as error:
        raise Refusal(f"The function raised {type(error).__name__}: {error}") from None
