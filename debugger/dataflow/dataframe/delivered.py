"""The rows that the run itself collected or saved, which need not be computed again."""

import contextlib
import json
from typing import Any

from pyspark.sql import SparkSession
from pyspark.sql.types import StructType

from ....runner.dataframe.errors import SparkError
from ....runner.dataframe.hand_offs.rereading import NULL_PARTITION
from ....runner.driver import KEPT_OUTPUTS
from ....runner.effects.guard import current, unguarded
from ....runner.effects.overlay import Overlay, escaped
from ....runner.effects.sql import quoted
from ....runner.store.record import ActionRecord, WriteRecord
from ....runner.stored import StoredRun
from ..recorded import intact_write, kept_outputs
from .reading import written_frame


def delivered_rows(run: StoredRun, action: ActionRecord, session: SparkSession) -> list[Any] | None:
    """Returns None unless all of them are at hand as they were, and few enough to hold."""
    count = next((each.count for each in run.delivered(action.stage).values()), None)
    if not count or count > KEPT_OUTPUTS:
        return None
    if action.call.method == "collect":
        rows = kept_outputs(run.folder, action)
    else:
        scratch = guard.policy.scratch if (guard := current()) else None
        roots = [Overlay(scratch).root, ""] if scratch else [""]
        with unguarded():  # a replay sees scratch only as it was before the last action
            writes = filter(None, (intact_write(run.folder, action, root) for root in roots))
            rows = next((_read_back(each, session) for each in writes), None)
    return rows if rows and len(rows) == count else None


def _read_back(write: WriteRecord, session: SparkSession) -> list[Any] | None:
    """A table may have cast the rows to its own types, so the files' are compared."""
    paths = [each.path for each in write.files]
    schema = StructType.fromJson(json.loads(write.schema))
    are_exact = all(each.endswith(".parquet") and NULL_PARTITION not in each for each in paths)
    if write.by_position or not are_exact:
        return None
    inside = paths[0].removeprefix(write.folder)
    with contextlib.suppress(*SparkError):  # the replay then gives the rows
        stored = session.read.parquet(f"file:{escaped(paths[0])}").dtypes
        own = [(e.name, e.dataType.simpleString()) for e in schema if f"/{e.name}=" not in inside]
        if stored == own:
            return written_frame(session, write).select(*map(quoted, schema.names)).collect()
    return None
