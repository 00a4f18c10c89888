"""A stored run as the API's objects share it, with its workers kept warm between calls."""

import contextlib
import functools
import threading
import weakref
from collections.abc import Iterator
from typing import TYPE_CHECKING

from ...analyzer.errors import Refusal
from ...runner.dataframe.terms import Recording
from ...runner.script import PROCESS
from ...runner.store.folder import RunFolder
from ...runner.store.record import ActionRecord
from ..addresses import Addresses, At
from ..dataflow.opening import is_frame
from ..diagnosis.actions import judged_action
from ..reopen import modules_of, revisit, stored
from .flows.flow import Flow
from .flows.frames import FrameFlow
from .flows.mixed import Feed, MixedFlow
from .flows.stages import StageFlow

if TYPE_CHECKING:
    from ...runner.dataframe.catalyst.tracer import FrameTracer
    from ...runner.dataframe.run import FrameRun


class Opened:
    def __init__(self, folder: RunFolder, workers: int | None) -> None:
        self.folder, self.record, self.workers = folder, folder.record, workers
        folder.learn_secrets()
        self.run = stored(folder, workers)
        self.run.calling = functools.partial(Opened.calling, weakref.proxy(self))
        self.describing = threading.Lock()  # threads share one account, which may start a JVM
        self._inside = False
        self._flows: dict[int, Flow] = {}  # by stage, or by the complement of a frame's step
        self._tracers: dict[FrameRun, FrameTracer] = {}
        weakref.finalize(self, self.run.close)

    def close(self) -> None:
        """Also stops the Spark of its replays, so that the process may start its own."""
        has_spark = bool(self._tracers)
        self.run.close()
        if has_spark:
            from ...runner.engines.spark import lifetime

            lifetime.release()

    @functools.cached_property
    def addresses(self) -> Addresses:
        return Addresses(self.record, self.handed)

    @functools.cached_property
    def recording(self) -> Recording:
        has_frames = any(is_frame(self.record, step.id) for step in self.record.steps)
        return self.folder.load_private("frames") if has_frames else Recording()

    @functools.cached_property
    def handed(self) -> dict[int, int]:
        """The step of the frame behind each `rdd`."""
        handed = self.recording.handed.items()
        return {
            at: self.recording.steps[term] for at, term in handed if at < len(self.record.steps)
        }

    @contextlib.contextmanager
    def calling(self) -> Iterator[None]:
        """For all that calls the script's functions or unpickles its records."""
        with PROCESS, contextlib.ExitStack() as stack:
            if not self._inside:
                stack.enter_context(revisit(self.folder))
                stack.enter_context(modules_of(self.record))
                stack.callback(setattr, self, "_inside", False)
                self._inside = True
            yield

    def tracing(self) -> contextlib.AbstractContextManager[object]:
        """Lineage needs none of the script's code, unless reuse left some of it to be made up."""
        return self.calling() if any(stage.deferred for stage in self.record.stages) else PROCESS

    def action(self, line: int | None = None) -> ActionRecord:
        """As `debug` picks it, or else the one that crashed."""
        actions = [each for each in self.record.actions if line in (None, each.call.line)]
        if not (action := judged_action(self.record, line) or next(reversed(actions), None)):
            raise Refusal(f"The script of run {self.record.id} failed before that action ran.")
        return action

    def flow(self, stage: int) -> Flow:
        root = self.record.stages[stage].root
        if is_frame(self.record, root):
            return self.frame_flow(root)
        if stage not in self._flows:
            last = StageFlow(self, stage)
            handed = last.sources & self.handed.keys()
            feeds = {step: Feed(self.frame_flow(self.handed[step]), False) for step in handed}
            self._flows[stage] = MixedFlow(last, feeds) if feeds else last
        return self._flows[stage]

    def frame_flow(self, root: int) -> Flow:
        if ~root not in self._flows:
            last, recording, feeds = FrameFlow(self, root), self.recording, {}
            for step in last.sources:
                origin = recording.origins[recording.term_of(step)]
                if origin.rdd is not None and origin.export is not None:
                    flow = self.flow(self.record.actions[origin.export].stage)
                    passage = frozenset(each for each in flow.steps if each > origin.rdd)
                    feeds[step] = Feed(flow, True, passage)
            self._flows[~root] = MixedFlow(last, feeds) if feeds else last
        return self._flows[~root]

    def tracer_of(self, frames: "FrameRun") -> "FrameTracer":
        from ...runner.dataframe.catalyst.tracer import FrameTracer

        if frames not in self._tracers:
            self._tracers[frames] = FrameTracer(frames)
            self.run.held.callback(self._tracers.pop, frames)
        return self._tracers[frames]

    def stage_with(self, steps: list[int]) -> tuple[int, int]:
        """An action's stage, and the last of these steps that it was computed from."""
        record, usual = self.record, judged_action(self.record, None)
        actions = record.actions[::-1]
        actions.sort(key=lambda action: (action is not usual, action.kind == "internal"))
        found = (
            (action, max(among))
            for action in actions
            if (among := self.flow(action.stage).steps.intersection(steps))
        )
        if not (chosen := next(found, None)):
            raise Refusal(f"No action needed {self.addresses.label(steps[-1])}.")
        if not self._read_all(*chosen):
            others = (each for each in found if each[0].kind != "internal")
            chosen = next((each for each in others if self._read_all(*each)), chosen)
        return chosen[0].stage, chosen[1]

    def _read_all(self, action: ActionRecord, step: int) -> bool:
        """A `take` or a crash leaves part of a step without lineage."""
        if not isinstance(self.flow(action.stage), StageFlow):
            return action.finished
        owner = self.run.tracer.owner(action.stage, step)
        root = self.record.steps[owner.root]
        if owner.id == action.stage:
            return (
                action.finished
                and len(root.totals) == root.partitions
                and root.totals == action.sizes
            )
        return owner.deferred or len(owner.seconds) == root.partitions

    def locate(self, at: At) -> tuple[int, int]:
        return self.stage_with(self.addresses.require(at))
