"""Chooses the dataflow for a stage, whether it is of RDDs, of DataFrames or of both.

Nothing here imports PySpark unless the stage has a DataFrame.
"""

import weakref
from typing import TYPE_CHECKING, Any

from ...analyzer.oracles.oracles import Oracles
from ...runner.store.record import RunRecord
from ...runner.stored import StoredRun
from ..diagnosis.judgement import Judgement
from .dataframe.symptoms import symptoms
from .protocol import Dataflow
from .rdd.flow import RddDataflow

if TYPE_CHECKING:
    from ...runner.dataframe.run import FrameRun
    from .dataframe.flow import FrameDataflow

MOST_COMPARED = 20_000  # failing rows

_opened: "weakref.WeakKeyDictionary[StoredRun, dict[Any, Any]]" = weakref.WeakKeyDictionary()


def is_frame(record: RunRecord, step: int) -> bool:
    return record.steps[step].operator == "Relation"


def has_frames(record: RunRecord) -> bool:
    return any(is_frame(record, each.id) for each in record.steps)


def dataflow_of(run: StoredRun, stage: int, step: int | None = None) -> Dataflow:
    """Its trials end at `step`. By default that is the last of the stage."""
    record = run.record
    root = record.stages[stage].root
    if is_frame(record, root):
        frames = frames_of(run, root, stage)
        return of_frame(frames, frames.recording.term_of(root if step is None else step))
    dataflow = RddDataflow(run, stage, step)
    if not has_frames(record):
        return dataflow
    from .mixed import FedRun, MixedDataflow

    recording = run.folder.load_private("frames")
    handed = [each.id for each in run.plan.upto(dataflow.step) if each.id in recording.handed]
    terms = {step: recording.handed[step] for step in handed}
    feeds = {at: of_frame(frames_of(run, recording.steps[t]), t) for at, t in terms.items()}
    return MixedDataflow(FedRun(run, stage, step), feeds) if feeds else dataflow


def focus(dataflow: Dataflow, oracles: Oracles, judgement: Judgement) -> None:
    """Tells a frame which columns are wrong, so that operations on others are not suspected."""
    last: Any = getattr(dataflow, "last", dataflow)
    if hasattr(last, "symptoms") and not oracles.missing:
        is_known = not judgement.absent and 0 < len(judgement.failing) <= MOST_COMPARED
        last.symptoms = symptoms(oracles.checks, last.values(judgement.failing) if is_known else [])


def of_frame(frames: "FrameRun", term: int) -> Dataflow:
    from .dataframe.flow import FrameDataflow

    return chained(FrameDataflow(frames, term))


def chained(dataflow: "FrameDataflow") -> Dataflow:
    """With the RDDs that its sources were made from, if any were."""
    from ...runner.dataframe.handed import Handed
    from .mixed import MixedDataflow

    handed = (each for each in dataflow.sources.values() if isinstance(each, Handed))
    feeds = {each.step: dataflow_of(dataflow.run.stored, each.action.stage) for each in handed}
    return MixedDataflow(dataflow, feeds) if feeds else dataflow


def frames_of(run: StoredRun, step: int, stage: int | None = None) -> "FrameRun":
    """The run's frames on Spark, until the run is closed.

    They are as the action of that stage had them, or else the last that read the frame at `step`.
    """
    from ...runner.engines.spark.requirements import require_spark

    if run not in _opened:
        require_spark(f"Run {run.record.id} has DataFrames, and needs Spark")
    from ...runner.dataframe.run import FrameRun, on_spark

    if run not in _opened:
        recording = run.folder.load_private("frames")
        _opened[run] = {"": (recording, run.held.enter_context(on_spark(run, recording)))}
        run.held.callback(_opened.pop, run)
    recording, context = _opened[run][""]
    key = recording.actions.get(stage) or recording.computed[recording.term_of(step)]
    if key not in _opened[run]:
        _opened[run][key] = FrameRun(run, recording, context, key)
    found: FrameRun = _opened[run][key]
    return found
