"""The flow of an action on a DataFrame. The run left no lineage, so Spark replays the steps."""

import contextlib
import dataclasses
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any

from ....analyzer.closures import Closure
from ....analyzer.errors import Refusal
from ....analyzer.findings import Input
from ....analyzer.search.records import Records, Ref
from ....analyzer.steps import Split
from ....runner.branch import Branch
from ....runner.stages.live.functions import replaced
from ...dataflow.opening import frames_of
from ...summary import outline
from .flow import Change, Function

if TYPE_CHECKING:
    from ....runner.dataframe.catalyst.tracer import FrameTracer
    from ..opened import Opened


class Crashed(Refusal):
    """Spark raised in a replay."""


class FrameFlow:
    """Spark starts at the first question about rows."""

    def __init__(self, opened: "Opened", root: int) -> None:
        self._opened, self._recording, self.root = opened, opened.recording, root
        self.steps = self._upto(root)
        self.sources = self.steps & {self._recording.steps.get(t) for t in self._recording.origins}

    def count(self, step: int) -> int:
        with self._replaying() as tracer:
            return tracer.count(step)

    def all_at(self, step: int) -> Records:
        with self._replaying() as tracer:
            return tracer.all_at(step)

    def follow(self, records: Records, steps: set[int], forward: bool) -> tuple[Records, bool]:
        found = [(records.at(*steps), True)]
        with self._replaying() as tracer:
            for step in steps if forward else records.steps:
                earlier = self._upto(step) - {step}
                if forward and (start := records.at(*earlier)):
                    found.append(tracer.forward(start, step))
                elif not forward and steps & earlier:
                    found.append(tracer.backward(records.at(step), steps & earlier))
        return Records().union(*(each for each, _ in found)), all(exact for _, exact in found)

    def values(self, records: Records) -> dict[Ref, Any]:
        with self._replaying() as tracer:
            return tracer.values(records)

    def matching(self, records: Records, holds: Callable[[Any], bool]) -> Records:
        with self._replaying() as tracer:
            return tracer.matching(records, holds)

    def has_lines(self, step: int) -> bool:
        return step in self.sources

    def lines(self, records: Records) -> dict[Ref, Input]:
        with self._replaying() as tracer:
            return tracer.run.describe(records)

    def line(self, step: int, file: Split, number: int) -> Records:
        with self._replaying() as tracer:
            return tracer.run.source(self._recording.term_of(step)).at_line(file, number)

    def functions(self, step: int) -> list[Function]:
        with self._replaying() as tracer:
            return [tracer.run.udf(udf).function() for udf in self._udfs(step)]

    def rerun(self, change: Change) -> Branch:
        with self._replaying() as tracer:
            functions = {
                step: {
                    udf: Closure.freeze(*replaced([tracer.run.udf(udf).function()], fix))
                    for udf in self._udfs(step)
                }
                for step, fix in change.functions.items()
            }
            made = tracer.rerun(self.root, change.records, change.keep, functions, change.given)
        return Branch(made, [])

    def call(self, record: Records, step: int, run: Callable[..., Any]) -> Any:
        udf = self._udfs(step)[0]
        with self._replaying() as tracer:
            function, arguments = (
                tracer.run.udf(udf).function(),
                tracer.arguments(record, step, udf),
            )
        return run(function, *arguments)

    def notes(self) -> Iterator[str]:
        yield from ()

    def _upto(self, step: int) -> set[int]:
        recording = self._recording
        return {recording.steps[term.id] for term in recording.frames_upto(recording.term_of(step))}

    def _udfs(self, step: int) -> list[int]:
        return self._recording.udfs(self._recording.term_of(step))

    @contextlib.contextmanager
    def _replaying(self) -> Iterator["FrameTracer"]:
        with self._opened.calling():
            tracer = self._opened.tracer_of(frames_of(self._opened.run, self.root))
            from ....runner.dataframe.complaints import SparkError, complaint_of

            try:
                yield tracer
            except SparkError as error:
                if not (complaint := complaint_of(error)):
                    said = str(error).strip().partition("\n")[0]
                    raise Refusal(f"Spark could not replay the job. {said}") from None
                raise Crashed(
                    f"The job crashes at or before that step: {complaint.error}: "
                    f"{complaint.message}\n"
                    "An earlier step can be looked at, and `bigdebug debug` finds rows that crash."
                ) from None


def count_frames(opened: "Opened") -> None:
    """Fills in the run's record. A step that crashes stays without a count."""
    record, recording = opened.record, opened.recording
    flows = [FrameFlow(opened, recording.steps[term]) for term in recording.computed]
    owners = {step: flow for flow in flows for step in flow.steps if step < len(record.steps)}
    if uncounted := [step for step in owners if not record.steps[step].counts]:
        for step in uncounted:
            with contextlib.suppress(Crashed):
                record.steps[step].counts = {0: owners[step].count(step)}
        opened.folder.save_record(record)
        if report := opened.folder.findings:
            steps = outline(opened.folder).steps
            opened.folder.save_findings(dataclasses.replace(report, steps=steps))
