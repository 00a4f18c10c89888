"""The rows that the run itself collected or saved, which need not be computed again."""

import contextlib
import json
from typing import Any

from pyspark.sql import SparkSession
from pyspark.sql.types import StructType

from ....runner.dataframe.errors import SparkError
from ....runner.driver import KEPT_OUTPUTS
from ....runner.effects.guard import current, unguarded
from ....runner.effects.overlay import Overlay
from ....runner.effects.sql import quoted
from ....runner.store.record import ActionRecord, WriteRecord
from ....runner.stored import StoredRun
from ..recorded import delivered_count, intact_write, kept_outputs
from .reading import written_frame

_SPARKS_SCHEMA = b"org.apache.spark.sql.parquet.row.metadata"


def delivered_rows(run: StoredRun, action: ActionRecord, session: SparkSession) -> list[Any] | None:
    """Returns None unless all of them are at hand as they were, and few enough to hold."""
    count = delivered_count(run, action)
    if not count or count > KEPT_OUTPUTS:
        return None
    if action.call.method == "collect":
        rows = kept_outputs(run.folder, action)
    else:
        write, rows = typed_write(run, action), None
        if write and not write.has_null_partition:
            with unguarded(), contextlib.suppress(*SparkError):  # the replay then gives the rows
                names = map(quoted, _schema(write.schema).names)
                rows = written_frame(session, write).select(*names).collect()
    return rows if rows and len(rows) == count else None


def typed_write(run: StoredRun, action: ActionRecord) -> WriteRecord | None:
    """Returns its write where that went, in scratch or not, if it `keeps_types`."""
    with run.calling():
        scratch = guard.policy.scratch if (guard := current()) else None
        roots = [Overlay(scratch).root, ""] if scratch else [""]
        with unguarded():  # a replay sees scratch only as it was before the last action
            writes = filter(None, (intact_write(run.folder, action, root) for root in roots))
            return next(filter(keeps_types, writes), None)


def keeps_types(write: WriteRecord) -> bool:
    """Whether it is Parquet with the frame's own types. A table may have cast the rows."""
    import pyarrow.parquet

    if write.by_position or not all(each.path.endswith(".parquet") for each in write.files):
        return False
    first = write.files[0].path
    if not (stored := (pyarrow.parquet.read_metadata(first).metadata or {}).get(_SPARKS_SCHEMA)):
        return False
    inside = first.removeprefix(write.folder)
    own = StructType([each for each in _schema(write.schema) if f"/{each.name}=" not in inside])
    return own.simpleString() == _schema(stored).simpleString()


def _schema(text: str | bytes) -> StructType:
    return StructType.fromJson(json.loads(text))
