"""`--watch` and `--slowest`, for `bigdebug run`."""

import contextlib
import os
import sys
import threading
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from ..analyzer.display import show
from ..analyzer.errors import Refusal
from ..debugger.api.opened import Opened
from ..debugger.api.slowest import slowest
from ..debugger.api.watchpoint import Watchpoint
from ..debugger.controller import Controller
from ..runner.process.child import in_background
from ..runner.stages.live.channel import ControlChannel
from .console import say

if TYPE_CHECKING:
    from ..runner.driver import Driver
    from ..runner.store.folder import RunFolder

SHOWN = 20
INTERVAL = 0.5  # seconds


class WatchPrinter(Controller):
    """Prints matches as they come. A guard in a file is read again whenever that is saved."""

    def __init__(
        self, watches: Sequence[tuple[str, str]], timed: Sequence[str], prompts: bool
    ) -> None:
        super().__init__({}, list(timed), prompts)
        self.channel: ControlChannel | None = None
        self.points = [
            Watchpoint(at, guard, SHOWN, self.watch, lambda: self.channel) for at, guard in watches
        ]
        self._files = [os.path.abspath(guard.rpartition(":")[0]) for _, guard in watches]
        self._saved = list(map(_saved, self._files))
        self._printed: list[list[str]] = [[] for _ in watches]

    @contextlib.contextmanager
    def controlling(self, driver: "Driver") -> Iterator[None]:
        self.channel, done = driver.settings.channel, threading.Event()
        thread = in_background(self._follow, done)
        try:
            with super().controlling(driver):
                yield
        finally:
            done.set()
            thread.join()

    def conclude(self, folder: "RunFolder") -> None:
        self._print_matches()
        for point in self.points:
            table = point.matches()
            say(f"watch: {' '.join([table.title + '.', *table.notes])}")
        opened = Opened(folder, None)
        for at in filter(opened.addresses.find, self.timed):
            try:
                print(slowest(opened, at), file=sys.stderr)
            except Refusal as refusal:
                say(str(refusal))

    def _follow(self, done: threading.Event) -> None:
        while not done.wait(INTERVAL):
            self._print_matches()
            for index, (point, file) in enumerate(zip(self.points, self._files, strict=True)):
                if (saved := _saved(file)) not in (self._saved[index], None):
                    self._saved[index] = saved
                    try:
                        point.guard = f"{file}:{str(point.guard).rpartition(':')[2]}"
                    except Refusal as refusal:
                        say(f"watch {point.at}: the guard stays as it was. {refusal}")
                    else:
                        self._printed[index] = []
                        say(f"watch {point.at}: the guard changed, and the count starts again.")

    def _print_matches(self) -> None:
        for point, printed in zip(self.points, self._printed, strict=True):
            earlier = printed.copy()
            for text in map(show, point.matches().values()):
                if text in earlier:
                    earlier.remove(text)
                elif len(printed) < SHOWN:
                    printed.append(text)
                    say(f"watch {point.at}: {text}")


def _saved(file: str) -> int | None:
    return os.stat(file).st_mtime_ns if file.endswith(".py") and os.path.isfile(file) else None
