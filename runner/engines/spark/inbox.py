"""Tasks' reports as they reach the driver: more than once, or not at all."""

import pickle
import secrets
import threading
from collections import defaultdict
from typing import Self

import pyspark
from pyspark import accumulators

from ....analyzer.steps import Stored
from ...engine import Listener
from ...stages.stage import Stage, TaskReport
from .executor import Outbox


def register(accumulator: object) -> int:
    """Has Spark apply `+=` to this for each update that tasks send under the returned id."""
    key = pyspark.SparkContext._next_accum_id
    pyspark.SparkContext._next_accum_id += 1
    accumulators._accumulatorRegistry[key] = accumulator  # type: ignore[assignment]
    return key


class Inbox:
    """Receives tasks' reports. Spark waits for it, so all are in by the time that a job ends."""

    def __init__(self) -> None:
        self.outbox = Outbox(register(self), secrets.token_hex(8))
        self.finished: dict[int, set[int]] = defaultdict(set)  # tasks, by stage
        self.error: BaseException | None = None  # a listener's
        self._expected: dict[int, tuple[Stage, Listener]] = {}
        self._uses: set[tuple[int, int, int | None]] = set()
        self._cached: dict[int, set[int]] = defaultdict(set)
        self._lock = threading.RLock()

    def expect(self, stage: Stage, listener: Listener) -> None:
        with self._lock:
            self._expected[stage.id] = stage, listener
            self.finished.pop(stage.id, None)

    def __iadd__(self, pickled: bytes) -> Self:
        try:
            self.take(*pickle.loads(pickled))
        except BaseException as error:  # it would end the thread that Spark is waiting for
            self.error = error
        return self

    def take(self, report: TaskReport, use: int | None = None) -> None:
        """Takes a report. Each `use` of an exported stage adds to accumulators, as on Spark."""
        with self._lock:
            if report.stage not in self._expected:
                return
            stage, listener = self._expected[report.stage]
            is_new = use is not None and (stage.id, report.partition, use) not in self._uses
            if use is not None:
                self._uses.add((stage.id, report.partition, use))
            if report.partition not in self.finished[stage.id]:
                self._note(stage, report)
                listener.task_finished(report)
            elif is_new and report.updates:
                again = TaskReport(stage.id, report.partition, report.seconds)
                again.updates = report.updates
                listener.task_finished(again)

    def lost(self) -> dict[int, list[int]]:
        """Returns the cached partitions that were read, but made in a Spark task that failed."""
        with self._lock:
            read, self._cached = self._cached, defaultdict(set)
            lost = {stage: sorted(tasks - self.finished[stage]) for stage, tasks in read.items()}
        return {stage: tasks for stage, tasks in lost.items() if tasks and stage in self._expected}

    def close(self) -> None:
        """Stops passing reports to the present listeners."""
        with self._lock:
            self._expected.clear()

    def _note(self, stage: Stage, report: TaskReport) -> None:
        if not report.stopped:
            self.finished[stage.id].add(report.partition)
        for step, partition in report.counts:
            if step in stage.feeds and isinstance(stage.steps[step].operator, Stored):
                self._cached[stage.feeds[step].id].add(partition)
