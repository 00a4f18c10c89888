"""Computes some records of a step beside a running job, from the blocks that its stages leave."""

import dataclasses
import itertools
from collections.abc import Iterator
from functools import partial
from typing import Any

from ..analyzer.closures import Closure
from ..analyzer.errors import Refusal
from .driver import Driver
from .engine import Callbacks, Engine
from .stages.blocks import unpack_all
from .stages.live.channel import Sent
from .stages.stage import Stage, TaskStopped

_READERS = 1 << 30  # the first id of a stage that only reads, beyond any that a job will reach
_ids = itertools.count(_READERS)


def peek(
    driver: Driver, step: int, start: int, count: int, spare: Engine | None = None
) -> list[Sent]:
    """The spare engine takes what is read straight from files, if the job's has no core to lend."""
    if driver.record.steps[step].operator == "Relation":
        return list(map(Sent.of, driver.peek_frame(step, start, count)))
    owner = next(stage for stage in reversed(driver.stages) if step in stage.steps)
    settings = dataclasses.replace(owner.settings, lineage=None, on_crash="skip", quiet=True)
    found: list[Sent] = []

    def page(skip: int, most: int, _: int, records: Iterator[Any]) -> tuple[int, list[Sent]]:
        passed = sum(1 for _ in itertools.islice(records, skip))
        return passed, list(map(Sent.of, itertools.islice(records, most)))

    for partition in range(owner.steps[step].partitions):
        if len(found) >= count:
            break

        consumer = Closure.freeze(partial(page, start, count - len(found)))
        reading = step, owner.steps, settings, owner.feeds, consumer
        reader = Stage(next(_ids), *reading, limit=start + count - len(found), is_urgent=True)
        engine = spare if spare and not reader.needs(partition) else driver.engine
        try:
            (blocks,) = engine.run(reader, [partition], _telling(driver))
        except TaskStopped:
            raise Refusal("The job crashed before that step.") from None
        passed, records = next(unpack_all(blocks))
        start, found = start - passed, found + records
    return found


def _telling(driver: Driver) -> Callbacks:
    """Tells the driver of the job's own tasks, which a reader may be the first to run."""
    return Callbacks(
        lambda report: driver.task_finished(report) if report.stage < _READERS else None,
        lambda stage, tasks: driver.stage_started(stage, tasks) if stage.id < _READERS else None,
    )
