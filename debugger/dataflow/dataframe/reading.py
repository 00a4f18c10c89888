"""Reads rows that are to be taken as the truth, with the Spark that replays the job."""

import json
import os
from typing import Any

from pyspark.sql import DataFrame, SparkSession
from pyspark.sql.types import StructType

from ....analyzer.errors import Refusal
from ....analyzer.oracles.tables import MOST_ROWS, require_few, table_format
from ....runner.dataframe.errors import SparkError, query_error_of
from ....runner.effects.overlay import escaped
from ....runner.store.record import ActionRecord, WriteRecord
from ....runner.stored import StoredRun
from ..recorded import recording_of
from .session import frames_of


def action_frame(run: StoredRun, action: ActionRecord) -> DataFrame:
    recording = recording_of(run)
    build = frames_of(run, recording.actions[action.stage]).whole
    build.spark.activate()
    frame: DataFrame = build.rebuilder[recording.term_of(action.step)]
    return frame


def table_beside(run: StoredRun, name: str, action: ActionRecord) -> tuple[DataFrame, DataFrame]:
    """Returns the table and the action's frame, in one session.

    `name` is a Parquet, ORC or Delta file or folder, or a table of the job's catalog.
    """
    outputs = action_frame(run, action)
    session = replay_session(run, action)
    try:
        if os.path.exists(name):
            return session.read.load(f"file:{escaped(name)}", table_format(name)), outputs
        return session.table(name), outputs
    except SparkError as error:
        raise unreadable(name, error) from None


def unreadable(name: str, error: BaseException) -> Refusal:
    complaint = query_error_of(error)
    said = complaint.message if complaint else str(error).strip().partition("\n")[0]
    remedy = "Give a file, a folder, or a table that the job's own session can see."
    if table_format(name) == "delta":
        remedy = "It is a Delta table, so the job's own session needs Delta's package."
    return Refusal(f"--expected {name} cannot be read: {said[:200]} {remedy}")


def written_rows(run: StoredRun, write: WriteRecord) -> list[Any]:
    return require_few([written_frame(_session(run), write).take(MOST_ROWS + 1)], write.folder)


def written_frame(session: SparkSession, write: WriteRecord) -> DataFrame:
    schema, paths = StructType.fromJson(json.loads(write.schema)), [e.path for e in write.files]
    reader = session.read.schema(schema).option("basePath", f"file:{write.folder}")
    return reader.load([f"file:{escaped(each)}" for each in paths], paths[0].rpartition(".")[2])


def replay_session(run: StoredRun, action: ActionRecord) -> SparkSession:
    return frames_of(run, recording_of(run).actions[action.stage]).large.session


def _session(run: StoredRun) -> Any:
    frames = frames_of(run, next(reversed(recording_of(run).computed.values())))
    frames.large.activate()
    return frames.large.session
