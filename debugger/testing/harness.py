"""One test's embedded context, which becomes a stored run only if the test fails."""

import contextlib
import dataclasses
import os
import sys
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType
from typing import Any

from ...analyzer.errors import Refusal
from ...runner.driver import Driver
from ...runner.engines.local.engine import LocalEngine
from ...runner.script import Surroundings
from ...runner.sources import read_source
from ...runner.stages.stage import TaskSettings
from ...runner.store.folder import RunFolder
from ...runner.store.record import RunRecord
from ...runner.store.store import Store
from ...runner.surface.context.context import SparkContext
from ...runner.surface.modules import is_served
from ...runner.surface.serve import serve
from .modules import fitted, reached

MASTER = "local[2]"  # the same partitions on every machine, and enough to show a bad reducer
WORKERS = 1


@dataclass
class Harness:
    context: Any
    driver: Driver
    folder: RunFolder
    surroundings: Surroundings
    test_file: str
    compared: tuple[object, object] | None = None  # the sides of the last `==` that failed

    def store(self, actions: int, crashed: bool = False) -> RunFolder:
        """Stores the run as if it had ended with that many actions, of which the last may crash."""
        record, around = self.driver.record, self.surroundings
        kept = record.actions[:actions]
        since = kept[-2].stage if len(kept) > 1 else -1
        crashes = [each for each in record.crashes if crashed and each.stage > since]
        files = [self.test_file, *(step.call.file for step in record.steps)]
        for file in reached(around, files):
            with contextlib.suppress(Refusal):
                around.sources[file] = read_source(file)
        around.directory = os.getcwd()
        self.folder.save_private("plan", (self.driver.plan, self.driver.stages))
        self.folder.save_private("surroundings", around)
        self.folder.save_record(
            dataclasses.replace(
                record, actions=kept, crashes=crashes, status=int(crashed), sources=around.sources
            )
        )
        return self.folder


@contextlib.contextmanager
def harness(scratch: Path, root: Path, test_module: ModuleType) -> Iterator[Harness]:
    store = Store(scratch)
    folder = store.begin()
    # There is no script. Findings name files from the folder of this one, as pytest does.
    record = RunRecord(folder.id, str(root / "pytest"), [], os.getcwd(), time.time())
    around = Surroundings(str(root), sys.argv, os.getcwd(), {})
    with contextlib.ExitStack() as stack:
        stack.callback(store.remove, folder)
        engine = stack.enter_context(contextlib.closing(LocalEngine(folder.private, WORKERS)))
        driver = Driver(engine, TaskSettings(folder.lineage), record)
        real = {name: module for name, module in sys.modules.items() if is_served(name)}
        stack.enter_context(serve(driver))
        stack.enter_context(fitted(around, test_module, real))
        context = stack.enter_context(SparkContext(MASTER, "test"))
        yield Harness(context, driver, folder, around, str(test_module.__file__))
