"""The rows that the run itself collected or saved, which need not be computed again."""

import contextlib
import json
from typing import Any

from pyspark.sql import SparkSession
from pyspark.sql.types import StructType

from ....runner.dataframe.errors import SparkError
from ....runner.driver import KEPT_OUTPUTS
from ....runner.effects.guard import unguarded
from ....runner.effects.overlay import escaped
from ....runner.effects.sql import quoted
from ....runner.store.record import ActionRecord, WriteRecord
from ....runner.stored import StoredRun
from ..recorded import delivered_count, exact_write, kept_outputs
from .reading import written_frame


def delivered_rows(run: StoredRun, action: ActionRecord, session: SparkSession) -> list[Any] | None:
    """Returns None unless all of them are at hand as they were, and few enough to hold."""
    count = delivered_count(run, action)
    if not count or count > KEPT_OUTPUTS:
        return None
    if action.call.method == "collect":
        rows = kept_outputs(run.folder, action)
    else:
        write = exact_write(run, action)
        with unguarded():
            rows = _read_back(write, session) if write else None
    return rows if rows and len(rows) == count else None


def _read_back(write: WriteRecord, session: SparkSession) -> list[Any] | None:
    """A table may have cast the rows to its own types, so the files' are compared."""
    paths = [each.path for each in write.files]
    schema = StructType.fromJson(json.loads(write.schema))
    inside = paths[0].removeprefix(write.folder)
    with contextlib.suppress(*SparkError):  # the replay then gives the rows
        stored = session.read.parquet(f"file:{escaped(paths[0])}").dtypes
        own = [(e.name, e.dataType.simpleString()) for e in schema if f"/{e.name}=" not in inside]
        if stored == own:
            return written_frame(session, write).select(*map(quoted, schema.names)).collect()
    return None
