"""Facts from a run's record that differ between RDDs and DataFrames. None needs PySpark."""

import itertools
import os
import weakref
from collections.abc import Hashable, Iterable
from dataclasses import replace
from typing import Any

from ...runner.dataframe.terms import Recording
from ...runner.stages.blocks import unpack_all
from ...runner.stages.stage import TaskCrash
from ...runner.store.folder import RunFolder
from ...runner.store.record import ActionRecord, RunRecord, WriteRecord
from ...runner.stored import StoredRun

CrashCause = tuple[object, ...]

_TYPED = (".parquet", ".orc", ".json")

_recordings: weakref.WeakKeyDictionary[StoredRun, Recording] = weakref.WeakKeyDictionary()


def is_frame(record: RunRecord, step: int) -> bool:
    return record.steps[step].operator == "Relation"


def has_frames(record: RunRecord) -> bool:
    return any(is_frame(record, each.id) for each in record.steps)


def recording_of(run: StoredRun) -> Recording:
    """Returns the run's DataFrame calls, of which there may be none."""
    if run not in _recordings:
        has_some = has_frames(run.record)
        _recordings[run] = run.folder.load_private("frames") if has_some else Recording()
    return _recordings[run]


def outputs_key(record: RunRecord, action: ActionRecord) -> Hashable:
    """Returns what actions with the same outputs share. Those of a frame are all of its rows."""
    return action.step, None if is_frame(record, action.step) else id(action)


def merged_count(record: RunRecord, outputs: int) -> int | None:
    """Returns how many records reached the first step that merges them, or else the end.

    Neither a DataFrame nor a reused stage counts its records, and then it is None.
    """
    merging = (step for step in record.steps if step.operator in ("Combine", "Group"))
    entered = [record.steps[at] for step in itertools.islice(merging, 1) for at in step.parents]
    if has_frames(record) or any(len(step.counts) < step.partitions for step in entered):
        return None
    return sum(sum(step.counts.values()) for step in entered) if entered else outputs


def own_crashes(record: RunRecord, crashes: Iterable[TaskCrash] | None = None) -> list[TaskCrash]:
    """Returns the run's crashes, or those given, with only the frames of the user's own code."""
    return [
        replace(crash, frames=[frame for frame in crash.frames if frame.file in record.sources])
        for crash in (record.crashes if crashes is None else crashes)
    ]


def cause_of(crash: TaskCrash) -> CrashCause:
    """Returns the error's type with its operation, or its step if no user's function raised it."""
    if not crash.frames:
        return crash.error, crash.step
    frame = crash.frames[-1]
    return crash.error, frame.file, frame.line, frame.column, frame.end_line, frame.end_column


def kept_outputs(folder: RunFolder, action: ActionRecord) -> list[Any] | None:
    """Returns what the action collected, if the run kept that."""
    if not (folder.private / "outputs.pickle").exists():
        return None
    stage, blocks = folder.load_private("outputs")
    return list(unpack_all(blocks)) if stage == action.stage else None


def delivered_count(run: StoredRun, action: ActionRecord) -> int:
    """Returns how many rows of a frame it collected or saved, or 0 if that is not known."""
    return next((each.count or 0 for each in run.delivered(action.stage).values()), 0)


def intact_write(folder: RunFolder, action: ActionRecord, root: str = "") -> WriteRecord | None:
    """Returns its write, if the files under that root are as it left them and keep their types."""
    for write in (each for each in folder.record.writes if each.stage == action.stage):
        files = [replace(each, path=root + each.path) for each in write.files]
        write = replace(write, folder=root + write.folder, files=files)
        try:
            stats = [(os.stat(each.path), each) for each in write.files]
        except OSError:
            return None
        is_intact = all((now.st_size, now.st_mtime) == (e.size, e.modified) for now, e in stats)
        return write if is_intact and write.files[0].path.endswith(_TYPED) else None
    return None
