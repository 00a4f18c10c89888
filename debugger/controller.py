"""Sends the user's watchpoints and timers to the tasks of a running job."""

import contextlib
import itertools
import threading
from collections.abc import Iterator
from pathlib import Path

from ..analyzer.errors import Refusal
from ..runner.driver import Driver
from ..runner.engine import Engine
from ..runner.masters import is_cluster
from ..runner.peeking import peek
from ..runner.stages.live.channel import Sent
from ..runner.stages.live.watching import ORDERS, Orders, Watch
from ..runner.stages.stage import Stage, TaskReport
from .asking import Questions
from .dataflow.addresses import Addresses, At
from .prompt import Prompt
from .reopen import embedded


class Controller:
    """Sends watchpoints and timers to running tasks, looking their steps up before each action."""

    def __init__(
        self, watches: dict[int, tuple[At, Watch]], timed: list[At], prompts: bool = False
    ) -> None:
        """With `prompts`, it asks on the terminal about records that crash."""
        self._done = threading.Event()
        self._prompt = Prompt(self._done) if prompts else None
        self.watches, self.timed = watches, timed
        self.driver: Driver | None = None
        self._lock = threading.RLock()

    @contextlib.contextmanager
    def controlling(self, driver: Driver) -> Iterator[None]:
        self.driver = driver
        driver.before_action = self.publish
        if self._prompt and (channel := driver.settings.channel):
            serving = self._prompt, self._done
            threading.Thread(target=Questions(channel).serve, args=serving, daemon=True).start()
        try:
            yield
        finally:
            self._done.set()
            with self._lock:
                self.driver = None
        addresses = Addresses(driver.record)
        for at in [*(at for at, _ in self.watches.values()), *self.timed]:
            if not addresses.find(at):
                driver.record.notes.append(addresses.lacking(at))

    @property
    def ended(self) -> bool:
        return self._done.is_set()

    def watch(self, id: int, watch: tuple[At, Watch] | None) -> None:
        """Sets, changes or removes a watchpoint."""
        with self._lock:
            self.watches = {k: v for k, v in (self.watches | {id: watch}).items() if v}
            self.publish(always=True)

    def publish(self, always: bool = False) -> None:
        with self._lock:
            if not (self.driver and (always or self.watches or self.timed)):
                return
            addresses, orders = Addresses(self.driver.record), Orders()
            for at, watch in self.watches.values():
                for step in addresses.find(at):
                    orders.watches.setdefault(step, []).append(watch)
            for step in itertools.chain.from_iterable(map(addresses.find, self.timed)):
                orders.timed.update(addresses.members(step))
            assert self.driver.settings.channel
            self.driver.settings.channel.write(*ORDERS, orders)

    def peek(self, at: At, start: int, count: int) -> tuple[str, list[Sent]]:
        """Returns a step's label and some of its records, computed beside the job."""
        if not (driver := self.driver):
            raise Refusal("The job has not reached its first action.")
        addresses = Addresses(driver.record)
        step = addresses.require(at)[-1]
        with _spare_engine(driver) as spare:
            return addresses.label(step), peek(driver, step, start, count, spare)

    def stage_started(self, stage: Stage, tasks: int) -> None:
        """A subclass may follow the job's progress."""

    def task_finished(self, report: TaskReport) -> None:
        """A subclass may follow the job's progress."""


def _spare_engine(driver: Driver) -> contextlib.AbstractContextManager[Engine | None]:
    """Spark runs no task while the job's hold every core, so the embedded engine stands by."""
    if driver.engine.name != "spark" or is_cluster(driver.record.master):
        return contextlib.nullcontext()
    return contextlib.closing(embedded(Path(driver.engine.store.folder), driver.record, 1))
