"""Serves watchpoints on a running job's frames.

Spark has no place for a guard inside a query, so the steps up to a watched one are computed once
more, in a session of our own, before the action that needs them.
"""

import contextlib
import functools
import itertools
import os
from collections.abc import Callable, Iterator
from typing import Any

from pyspark.sql import DataFrame

from ...analyzer.errors import Refusal
from ..effects.guard import Blocked, Policy
from ..effects.guarding import guarded
from ..masters import is_cluster
from ..patches import Patches
from ..process import temporary
from ..stages.live.channel import ControlChannel
from ..stages.live.watching import ORDERS, Watching
from .catalyst.session import Catalyst, scan
from .catalyst.unscheduled import first_rows
from .errors import SparkError, query_error_of
from .kept import live
from .mixed import MixedRecorder
from .rebuild import Rebuilder
from .recorder import unrecorded

BATCH = 1000  # rows between looks at the guards


class FrameWatcher:
    def __init__(self, recorder: MixedRecorder) -> None:
        self._job, self._recording = recorder.job, recorder.recording
        self._driver = recorder.job.driver
        self._seen: set[tuple[int, str]] = set()  # steps, each with a guard

    def hook(self, patches: Patches) -> None:
        publish = self._driver.before_action

        def before_action() -> None:
            publish()
            self.watch()

        patches.replace(self._driver, before_action=before_action, peek_frame=self.peek)

    def watch(self) -> None:
        channel, engine = self._driver.settings.channel, self._job.engine
        if not channel or not (orders := channel.read(*ORDERS)):
            return
        for step in sorted(orders.watches.keys() & self._recording.steps.values()):
            if fresh := {(step, watch.name) for watch in orders.watches[step]} - self._seen:
                self._seen |= fresh
                try:
                    with self._copy(step) as (_, frame):
                        engine.shipper.update()
                        scanner = functools.partial(_scanner(), channel, step)
                        scan(engine.jvm, frame, scanner, "bigdebug watchpoint")
                except Refusal as refusal:
                    self._job.note(f"A watchpoint missed some rows. {refusal}")

    def peek(self, step: int, start: int, count: int) -> list[Any]:
        self._job.engine.jvm.go_first()
        with self._copy(step) as (catalyst, frame):
            if is_cluster(self._driver.record.master):  # whose driver may not reach the data
                return frame.take(start + count)[start:]
            return first_rows(catalyst, frame, start + count)[start:]

    @contextlib.contextmanager
    def _guarded(self) -> Iterator[None]:
        channel = self._driver.settings.channel
        try:
            with guarded(Policy(temporary.folder(), ours=(channel.location,) if channel else ())):
                yield
        except Blocked as blocked:
            where = f"{os.path.basename(blocked.file)}:{blocked.line}"
            raise Refusal(f"{where} {blocked.effect}, which must not happen twice.") from None

    @contextlib.contextmanager
    def _copy(self, step: int) -> Iterator[tuple[Catalyst, DataFrame]]:
        """Yields the step's frame in a new session, where udfs have no effects."""
        recording, run = self._recording, self._driver.record.id
        terms = recording.upto(term := recording.term_of(step))
        line = terms[-1].call.line
        if any("Global" in each.method for each in terms):
            raise Refusal(f"Line {line} reads a global view, which only the script may define.")
        origin = live[run, next(each.id for each in terms if each.id in recording.origins)]
        scripts = origin.sparkSession
        with unrecorded(), self._guarded():
            state = recording.computed[max(recording.computed)].state
            catalyst = Catalyst.in_state(scripts, state, {})
            catalyst.activate()  # generated code takes its settings from the active session

            def source(term: int) -> DataFrame:
                return catalyst.adopted(live[run, term].select("*"))  # never a command

            try:
                yield catalyst, Rebuilder(recording, run, catalyst, source)[term]
            except SparkError as error:
                cause = f"{why.error}: {why.message}" if (why := query_error_of(error)) else error
                raise Refusal(f"The job crashes at line {line} or before: {cause}") from None
            finally:
                Catalyst(scripts).activate()


def _scanner() -> Callable[[ControlChannel, int, int, Iterator[Any]], Iterator[bytes]]:
    """Returns a local function, which travels by value, so executors need not import this."""

    def scanner(
        channel: ControlChannel, step: int, partition: int, rows: Iterator[Any]
    ) -> Iterator[bytes]:
        rows = iter(rows)
        with contextlib.closing(Watching(channel, 0)) as watching:
            while batch := list(itertools.islice(rows, BATCH)):
                for watcher in watching.watchers((step, partition)):
                    watcher.scan(batch)
        return iter(())

    return scanner
