"""Chooses the dataflow for a stage, whether it has RDDs, DataFrames or both.

Nothing here imports PySpark unless the stage has a DataFrame.
"""

import contextlib
import functools
import weakref
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any

from ...analyzer.search.budget import Budget
from ...runner.dataframe.terms import QueryError, Unresolved
from ...runner.engines.spark.requirements import require_client, require_spark
from ...runner.stages.stage import TaskCrash
from ...runner.stored import StoredRun
from .dataframe.session import has_spark
from .interactive import Interactive
from .mixed.crossing import Downstream
from .mixed.flow import Feed, MixedDataflow
from .protocol import Crashed, CrashGroup
from .rdd.crashes import noted_crashes
from .rdd.flow import RddDataflow
from .recorded import is_frame, recording_of

if TYPE_CHECKING:
    from ...rewriter.program import Program
    from .dataframe.flow import FrameDataflow
    from .dataframe.lost_columns import LostColumn
    from .experiments import Experiments

LAST_ACTIONS = 8  # on DataFrames, whose samples are searched for hazards

_followed: weakref.WeakSet[StoredRun] = weakref.WeakSet()


def dataflow_of(run: StoredRun, stage: int, step: int | None = None) -> Interactive:
    """Returns the job up to `step`, which by default is the stage's last.

    No Spark starts yet, unless the run has hand-offs to check.
    """
    root = run.record.stages[stage].root
    if is_frame(run.record, root):
        last = _frames(run, recording_of(run).term_of(root if step is None else step), stage)
        return _composed(run, last)
    return _composed(run, RddDataflow(run, stage, step))


def crash_groups(run: StoredRun, crashes: list[TaskCrash], budget: Budget) -> list[CrashGroup]:
    """Returns the records behind crashes that the run noted with one cause.

    Spark stops at a DataFrame's first crash, so the search for its rows may find more causes.
    """
    first = crashes[0]
    if is_frame(run.record, first.step):
        complaint = recording_of(run).errors[first.stage]
        return _searched(run, first.stage, complaint, budget)
    return [noted_crashes(run.record, dataflow_of(run, first.stage, first.step), crashes)]


def latent_crash_groups(
    run: StoredRun, stage: int, crashed: Crashed, budget: Budget
) -> list[CrashGroup]:
    """Returns the records behind a crash that a scan of the stage's outputs met."""
    return _searched(run, stage, crashed.complaint, budget)


def experiments_on(
    run: StoredRun, program: "Program"
) -> Iterator[tuple["Experiments", Callable[[int], Interactive | None]]]:
    """Yields the experiments on all of a run's RDDs, and on each of the last frames that it read.

    With each comes a function that gives the dataflow in which to follow inputs to a step.
    """
    from .rdd.experiments import RddExperiments

    rdds, covered = RddExperiments(run, program), set[int]()

    def entering(step: int) -> Interactive:
        """At a join or a source, inputs are followed to the step itself."""
        parents = run.plan[step].parents
        return RddDataflow(run, rdds.stage_of[step], parents[0] if len(parents) == 1 else step)

    yield rdds, entering
    actions = [a for a in run.record.actions if a.finished and is_frame(run.record, a.step)]
    for action in (each for each in actions[::-1][:LAST_ACTIONS] if each.step not in covered):
        flow = _frames(run, recording_of(run).term_of(action.step), action.stage)
        from .dataframe.experiments import FrameExperiments

        covered |= flow.steps
        listed = flow if _composed(run, flow) is flow else None  # an RDD's records are no inputs
        yield (
            FrameExperiments(flow.trials, program, actions=actions),
            dict.fromkeys(flow.steps, listed).get,
        )


def count_rows(run: StoredRun) -> bool:
    """Has Spark count the frames that have no count, and returns whether there were any.

    The counts go into the run's record. A frame that crashes stays without one.
    """
    steps = run.record.steps
    flows = [_frames(run, term) for term in recording_of(run).computed]
    owners = {step: flow for flow in flows for step in flow.steps if step < len(steps)}
    uncounted = [step for step in owners if not steps[step].counts]
    for step in uncounted:
        with contextlib.suppress(Crashed):
            steps[step].counts = {0: owners[step].count(step)}
    return bool(uncounted)


def follow_hand_offs(run: StoredRun) -> None:
    """Puts the calls that wrote a source's files in its place, where Spark shows that they can."""
    if run not in _followed and recording_of(run).hand_offs:
        _require_spark(run)
        from .dataframe.hand_offs import Follower

        _followed.add(run)
        Follower(run, recording_of(run)).follow_all()


def find_lost_column(run: StoredRun, asked: Unresolved) -> "LostColumn | None":
    _require_spark(run)
    from .dataframe.lost_columns import lost_column

    return lost_column(run, recording_of(run), asked)


def close(run: StoredRun) -> None:
    """Closes the run, and stops any Spark that its dataflows started."""
    was_started = has_spark(run)
    run.close()
    if was_started and not recording_of(run).is_remote:
        from ...runner.engines.spark import lifetime

        lifetime.release()


def _frames(run: StoredRun, term: int, stage: int | None = None) -> "FrameDataflow":
    """The frame is as that stage's action had it, or else as it was last computed."""
    _require_spark(run)
    follow_hand_offs(run)
    recording = recording_of(run)
    conditions = None if stage is None else recording.actions.get(stage)
    if recording.is_remote:
        from .dataframe.linked.flow import LinkedDataflow

        return LinkedDataflow(run, term, conditions or recording.computed[term])
    from .dataframe.tagged.flow import TaggedDataflow

    return TaggedDataflow(run, term, conditions or recording.computed[term])


def _require_spark(run: StoredRun) -> None:
    require = require_client if recording_of(run).is_remote else require_spark
    require(f"Run {run.record.id} has DataFrames, and needs Spark")


def _composed(run: StoredRun, last: Downstream) -> Interactive:
    """Joins to a dataflow those of the other kind that its sources were made from."""
    recording, feeds = recording_of(run), {}
    for step in last.readings:
        if step in recording.handed:
            feeds[step] = Feed(_composed(run, _frames(run, recording.handed[step])), False)
        elif is_frame(run.record, step):
            origin = recording.origins[recording.term_of(step)]
            if origin.rdd is not None and origin.export is not None:
                feed = dataflow_of(run, run.record.actions[origin.export].stage)
                feeds[step] = Feed(feed, True, frozenset(s for s in feed.steps if s > origin.rdd))
    return MixedDataflow(run.record, last, feeds) if feeds else last


def _searched(
    run: StoredRun, stage: int, complaint: QueryError, budget: Budget
) -> list[CrashGroup]:
    job = _frames(run, recording_of(run).term_of(run.record.stages[stage].root), stage)
    search: Any
    if recording_of(run).is_remote:
        from .dataframe.linked.crashes import LinkedCrashSearch as search
    else:
        from .dataframe.tagged.crashes import TaggedCrashSearch as search
    groups: list[CrashGroup] = search(
        job, complaint, budget, functools.partial(_composed, run)
    ).run()
    return groups
