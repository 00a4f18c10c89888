"""Diagnoses an RDD of the user's own session: the embedded engine makes its calls again."""

import dataclasses
import os
import pickle
import tempfile
from pathlib import Path
from typing import Any

from ...analyzer.errors import Refusal
from ...analyzer.findings import Report
from ...analyzer.oracles.oracles import Oracles
from ...runner.engines.local import warm_up
from ...runner.process import temporary
from ...runner.process.child import Child, Messenger
from ...runner.process.confinement import confine
from ...runner.session.rdds import RddCall, RddHistory, collecting, history_of
from ...runner.store.store import Store
from ..options import Options
from .findings import SessionFindings, in_users_words
from .inputs import Traced, as_frame, traced_inputs

EMBEDDED = "The RDD's calls were made again on this machine, by the embedded engine."
UNRECORDED = (
    "An RDD that was made before recording began, or of a DataFrame, counts as a source. "
    "To look behind it, run the code that makes it again."
)
_SCRIPT = """\
import pathlib, pickle
from bigdebug.runner.session.rdds import replay
replay(pickle.loads(pathlib.Path({!r}).read_bytes()))
"""


def diagnose_rdd(rdd: Any, oracles: Oracles, options: Options) -> SessionFindings:
    return diagnose_call(collecting(rdd), oracles, options)


def diagnose_call(action: RddCall, oracles: Oracles, options: Options) -> SessionFindings:
    from pyspark.sql import SparkSession

    from ...runner.dataframe.recorder import unrecorded

    with unrecorded():
        history = history_of(action)
    with tempfile.TemporaryDirectory(dir=temporary.folder(), ignore_cleanup_errors=True) as place:
        options = dataclasses.replace(options, store=place)
        child = Child(_diagnose, history, oracles, options, first=warm_up)
        try:
            report, traced = child.result()
        except KeyboardInterrupt:  # which the child has been passed, and answers with its best
            report, traced = child.result()
    report.notes += [EMBEDDED, *[UNRECORDED] * bool(history.unrecorded)]
    report = in_users_words(report, history.texts.values())
    return SessionFindings(report, lambda: as_frame(SparkSession.builder.getOrCreate(), traced, {}))


def _diagnose(
    _: Messenger, history: RddHistory, oracles: Oracles, options: Options
) -> tuple[Report, list[Traced]]:
    from .. import pipeline
    from ..launch import launch

    calls, traced = Path(options.store, "calls"), list[Traced]()
    calls.write_bytes(pickle.dumps(history))
    confine(*Store(options.store).writable_folders)
    running = dataclasses.replace(
        options, engine="local", on_crash="skip", sandboxed=True, reuse=False
    )
    folder = launch(os.path.abspath("session"), (), running, _SCRIPT.format(str(calls)))
    record, around = folder.record, folder.load_private("surroundings")
    if record.status and not record.crashes:
        raise Refusal("The embedded engine could not make the RDD's calls again.")
    record.sources = around.sources = {file: each.text for file, each in history.texts.items()}
    folder.save_private("surroundings", around)
    folder.save_record(record)
    report = pipeline.diagnose(folder, oracles, options, lambda e: traced.extend(traced_inputs(e)))
    return report, traced
