"""A stored run as the API's objects share it, with its workers kept warm between calls."""

import contextlib
import functools
import threading
import weakref
from collections.abc import Iterator

from ...analyzer.cells import Line
from ...analyzer.errors import Refusal
from ...runner.process.lock import PROCESS
from ...runner.store.folder import RunFolder
from ...runner.store.record import ActionRecord
from ..dataflow import opening
from ..dataflow.addresses import Addresses, At
from ..dataflow.interactive import Interactive
from ..dataflow.recorded import recording_of
from ..diagnosis.actions import judged_action
from ..reopen import modules_of, revisit, stored


class Opened:
    def __init__(self, folder: RunFolder, workers: int | None) -> None:
        self.folder, self.record, self.workers = folder, folder.record, workers
        folder.learn_secrets()
        self.run = stored(folder, workers)
        self.run.calling = functools.partial(Opened.calling, weakref.proxy(self))
        self.describing = threading.Lock()  # threads share one account, which may start a JVM
        self._inside = False
        self._dataflows: dict[int, Interactive] = {}  # by stage
        weakref.finalize(self, self.run.close)

    def close(self) -> None:
        """Ends its workers and the Spark of its replays, so that the process may start its own."""
        opening.close(self.run)

    @functools.cached_property
    def addresses(self) -> Addresses:
        return Addresses(self.record, recording_of(self.run))

    @contextlib.contextmanager
    def calling(self) -> Iterator[None]:
        """Sets up the script's surroundings, to call its functions or unpickle its records."""
        with PROCESS, contextlib.ExitStack() as stack:
            if not self._inside:
                stack.enter_context(revisit(self.folder))
                stack.enter_context(modules_of(self.record))
                stack.callback(setattr, self, "_inside", False)
                self._inside = True
            yield

    def dataflow(self, stage: int) -> Interactive:
        """Returns a stage's dataflow, to look at its shape. Ask about records through `asking`."""
        with PROCESS:
            if stage not in self._dataflows:
                self._dataflows[stage] = opening.dataflow_of(self.run, stage)
                self.run.held.callback(self._dataflows.pop, stage)  # it may hold a stopped Spark
            return self._dataflows[stage]

    @contextlib.contextmanager
    def asking(self, stage: int) -> Iterator[Interactive]:
        """Gives a stage's dataflow to one thread at a time.

        Lineage needs none of the script's code, unless reuse left some of it to be computed.
        """
        with self.calling() if any(each.deferred for each in self.record.stages) else PROCESS:
            yield self.dataflow(stage)

    def action(self, line: Line | None = None) -> ActionRecord:
        """Returns the action that `debug` would judge, or else the one that crashed."""
        actions = [each for each in self.record.actions if line in (None, each.call.line)]
        if not (action := judged_action(self.record, line) or next(reversed(actions), None)):
            raise Refusal(f"The script of run {self.record.id} failed before that action ran.")
        return action

    def stage_with(self, steps: list[int]) -> tuple[int, int]:
        """Returns an action's stage, and the last of these steps that it was computed from."""
        record, usual = self.record, judged_action(self.record, None)
        actions = record.actions[::-1]
        actions.sort(key=lambda action: (action is not usual, action.kind == "internal"))
        found = (
            (action, max(among))
            for action in actions
            if (among := self.dataflow(action.stage).steps & {*steps})
        )
        if not (chosen := next(found, None)):
            raise Refusal(f"No action needed {self.addresses.label(steps[-1])}.")
        if not self._covers(*chosen):
            others = (each for each in found if each[0].kind != "internal")
            chosen = next((each for each in others if self._covers(*each)), chosen)
        return chosen[0].stage, chosen[1]

    def _covers(self, action: ActionRecord, step: int) -> bool:
        return self.dataflow(action.stage).covers(action, step)

    def locate(self, at: At) -> tuple[int, int]:
        return self.stage_with(self.addresses.require(at))
