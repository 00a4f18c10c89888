"""Progress on standard error, once a job has turned out to be long: a bar, or plain lines."""

import contextlib
import os
import threading
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from os.path import basename
from typing import TYPE_CHECKING

from ..analyzer.display import printable

if TYPE_CHECKING:
    from rich.progress import Progress, TaskID

    from ..runner.stages.stage import Stage, TaskReport

LONG_JOB = 1.5  # seconds
SLOW_JOB = 20.0  # its repair takes as long to verify, so a log gets the cause before that
LONG_STAGE = 0.3
PAUSES = 10.0, 60.0  # the shortest and the longest between two lines

_activity: str | Callable[[], str] = "starting"
is_logged = False


def now(activity: str | Callable[[], str]) -> None:
    """Says what is under way, for the next line."""
    global _activity
    _activity = activity


@contextlib.contextmanager
def plain_lines(pauses: tuple[float, float] = PAUSES) -> Iterator[None]:
    """Writes a line now and then, for a log. It takes no lock, which a fork would inherit."""
    global is_logged
    started, ended = time.monotonic(), threading.Event()

    def write() -> None:
        elapsed = 0.0
        while not ended.wait(min(max(elapsed / 2, pauses[0]), pauses[1])):
            elapsed, said = time.monotonic() - started, _activity
            line = f"bigdebug: {elapsed:.0f} s: {said if isinstance(said, str) else said()}\n"
            with contextlib.suppress(OSError):  # nobody reads it
                os.write(2, printable(line).encode(errors="replace"))

    threading.Thread(target=write, daemon=True).start()
    try:
        is_logged = True
        yield
    finally:
        is_logged = False
        ended.set()


@dataclass
class _Running:
    label: str
    tasks: int
    done: int = 0
    row: "TaskID | None" = None


class ProgressBar:
    """A `Listener` that shows a bar only while tasks run, so that the script can print freely."""

    def __init__(self, delay: float = LONG_JOB) -> None:
        self._due = time.monotonic() + delay
        self._stages: dict[int, _Running] = {}
        self._timer: threading.Timer | None = None
        self._bar: Progress | None = None
        self._lock = threading.RLock()

    def stage_started(self, stage: "Stage", tasks: int) -> None:
        if not tasks:
            return
        call = stage.steps[stage.root].call
        with self._lock:
            self._stages[stage.id] = _Running(
                f"{call.method} at {basename(call.file)}:{call.line}", tasks
            )
            if not self._timer:
                wait = max(self._due - time.monotonic(), LONG_STAGE)
                self._timer = threading.Timer(wait, self._show)
                self._timer.daemon = True
                self._timer.start()
            self._update()

    def task_finished(self, report: "TaskReport") -> None:
        with self._lock:
            if report.stage in self._stages:
                self._stages[report.stage].done += 1
            if report.stopped or all(each.done >= each.tasks for each in self._stages.values()):
                self.close()
            self._update()

    def close(self) -> None:
        with self._lock:
            if self._timer:
                self._timer.cancel()
            if self._bar:
                self._bar.stop()
            self._timer = self._bar = None
            self._stages.clear()

    def _show(self) -> None:
        from rich import progress
        from rich.console import Console

        with self._lock:
            if threading.current_thread() is self._timer:
                self._bar = progress.Progress(
                    progress.TextColumn("{task.description}", markup=False),
                    progress.BarColumn(),
                    progress.TextColumn("{task.completed}/{task.total} tasks"),
                    progress.TimeElapsedColumn(),
                    console=Console(stderr=True),
                    refresh_per_second=4,
                    transient=True,
                    redirect_stdout=False,
                    redirect_stderr=False,
                )
                self._update()
                self._bar.start()

    def _update(self) -> None:
        if self._bar:
            for stage in self._stages.values():
                if stage.row is None:
                    stage.row = self._bar.add_task(stage.label, total=stage.tasks)
                self._bar.update(stage.row, completed=stage.done, visible=stage.done < stage.tasks)
