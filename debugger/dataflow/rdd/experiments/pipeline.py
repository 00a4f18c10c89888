"""Passes records through a few steps lazily and one at a time, as a Spark pipeline does.

A replay keeps each step's records, and would so see a reused buffer where Spark sees none.
"""

import contextlib
import functools
import random
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

from .....analyzer.closures import Namespaces
from .....analyzer.steps import Combine, Each, Opaque, Step
from .....runner.stages.running import Running, dry_run, running, working
from .....runner.stages.scope import TRAPPED
from .....runner.stored import StoredRun
from .....runner.surface.shipped.variables import forget_broadcasts

Functions = tuple[Any, ...]
Handover = Callable[[Step, Any], Any]  # what goes on in place of a record that the step made


@contextlib.contextmanager
def calling_functions(run: StoredRun) -> Iterator[None]:
    """Lets the job's functions be called here, with no effect and with its broadcast values."""
    state = random.getstate()
    try:
        with working(Running(-1, 0, run.shared)), dry_run():
            yield
    finally:
        forget_broadcasts()  # the functions may have changed them
        random.setstate(state)


def additions() -> dict[int, Any]:
    """Returns what has been added to each accumulator in this dry run."""
    task = running.get()
    return task.updates if task else {}


def is_pipelined(step: Step) -> bool:
    return isinstance(step.operator, Each | Opaque | Combine)


def thawed(steps: Sequence[Step]) -> list[Functions]:
    namespaces: Namespaces = {}
    return [step.closure.thaw(namespaces) if step.closure else (None,) for step in steps]


def pipe(
    steps: Sequence[Step],
    records: Iterable[Any],
    functions: Sequence[Functions] | None = None,
    handover: Handover | None = None,
) -> list[Any]:
    """A record that raises is skipped, and a partition function that raises ends there."""
    for step, own in zip(steps, functions or thawed(steps), strict=True):
        records = _through(step, own, iter(records))
        if handover:
            records = map(functools.partial(handover, step), records)
    return list(records)


def _through(step: Step, functions: Functions, records: Iterator[Any]) -> Iterator[Any]:
    match step.operator:
        case Each(kind, template, each):
            apply, shape = _compiled("f, x", template), _compiled("x, y", each)
            for record in records:
                try:
                    result = apply(functions[0], record)
                    if kind == "flat":
                        yield from (shape(record, item) for item in result)
                    elif kind != "filter":
                        yield result
                    elif result:
                        yield record
                except TRAPPED:
                    continue
        case Combine():
            yield from _folded(records, *functions).items()
        case _:
            with contextlib.suppress(*TRAPPED):
                yield from functions[0](0, records)


def _folded(records: Iterator[Any], create: Any, merge: Any) -> dict[Any, Any]:
    held: dict[Any, Any] = {}
    for record in records:
        with contextlib.suppress(*TRAPPED):
            key, value = record
            if key in held:
                held[key] = merge(held[key], value)
            else:
                held[key] = create(value) if create else value
    return held


@functools.cache
def _compiled(parameters: str, template: str) -> Callable[..., Any]:
    function: Callable[..., Any] = eval(f"lambda {parameters}: {template}")
    return function
