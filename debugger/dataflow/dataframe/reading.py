"""Reads rows that are to be taken as the truth, with the Spark that replays the job."""

import json
import os
from typing import Any

from pyspark.sql import DataFrame
from pyspark.sql.types import StructType

from ....analyzer.errors import Refusal
from ....analyzer.oracles.tables import MOST_ROWS, require_few, table_format
from ....runner.dataframe.catalyst.errors import SparkError
from ....runner.effects.overlay import escaped
from ....runner.store.record import WriteRecord
from ....runner.stored import StoredRun
from ..recorded import recording_of
from .session import frames_of


def table_rows(run: StoredRun, name: str) -> list[Any]:
    """`name` is a Parquet, ORC or Delta file or folder, or a table of the job's catalog."""
    session = _session(run)
    try:
        if os.path.exists(name):
            return _all(session.read.load(f"file:{escaped(name)}", table_format(name)), name)
        return _all(session.table(name), name)
    except SparkError as error:
        said = str(error).strip().partition("\n")[0]
        raise Refusal(
            f"--expected {name} cannot be read: {said[:200]} "
            "Give a file, a folder, or a table that the job's own session can see."
        ) from None


def written_rows(run: StoredRun, write: WriteRecord) -> list[Any]:
    schema, paths = StructType.fromJson(json.loads(write.schema)), [e.path for e in write.files]
    reader = _session(run).read.schema(schema).option("basePath", f"file:{write.folder}")
    rows = reader.load([f"file:{escaped(each)}" for each in paths], paths[0].rpartition(".")[2])
    return _all(rows, write.folder)


def _session(run: StoredRun) -> Any:
    frames = frames_of(run, next(reversed(recording_of(run).computed.values())))
    frames.large.activate()
    return frames.large.session


def _all(frame: DataFrame, name: str) -> list[Any]:
    return require_few([frame.take(MOST_ROWS + 1)], name)
