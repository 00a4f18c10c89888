"""Diagnoses a frame of the user's own session, as a run whose one action reads that frame."""

import contextlib
import functools
import json
import os
import sys
import tempfile
import time
from collections.abc import Iterator
from typing import Any

from pyspark.sql import DataFrame
from pyspark.sql.types import StructType

from ...analyzer.deliveries import Delivery
from ...analyzer.errors import Refusal, own_log
from ...analyzer.findings import Report
from ...analyzer.oracles.oracles import Oracles
from ...runner.dataframe import results
from ...runner.dataframe.errors import SparkError, query_error_of
from ...runner.dataframe.reaching import lending
from ...runner.dataframe.recorder import unrecorded
from ...runner.dataframe.run_recorder import RunRecorder
from ...runner.driver import Driver
from ...runner.engines.frames_only import FRAMES_ONLY
from ...runner.interrupts import cancelling_on_interrupt
from ...runner.process import temporary
from ...runner.process.lock import PROCESS
from ...runner.script import Surroundings
from ...runner.session.frames import History
from ...runner.stages.stage import TaskSettings
from ...runner.store.folder import RunFolder
from ...runner.store.record import RunRecord
from ...runner.store.store import Store
from ...runner.surface.job import ServedJob
from .. import pipeline
from ..diagnosis.inquiry import Inquiry
from ..options import Options
from .findings import SessionFindings, in_users_words, previewing
from .inputs import Traced, as_frame, traced_inputs
from .recording import recorder

COMPARED = 10_000  # rows; a frame with no more is computed, for the replay to be checked against
UNSTARTED = "The diagnosis was interrupted before it found anything."


class _AsItIs(Surroundings):
    """The session's own process is where its functions expect to be."""

    @contextlib.contextmanager
    def entered(self) -> Iterator[None]:
        yield


def diagnose(
    frame: DataFrame,
    oracles: Oracles,
    options: Options,
    error: BaseException | None = None,
    rows: list[Any] | None = None,
) -> SessionFindings:
    """`error` is what an action on the frame raised, and `rows` what it collected."""
    if frame.isStreaming:
        raise Refusal("A streaming DataFrame has no rows to ask about. Read it as a batch.")
    history, session, traced = recorder().history(frame), frame.sparkSession, list[Traced]()
    texts = history.texts.values()

    def keep_inputs(inquiry: Inquiry) -> None:
        with inquiry.budget.attempt():
            traced.extend(traced_inputs(inquiry))

    with PROCESS, own_log(), unrecorded(), cancelling_on_interrupt(), _run() as (store, folder):
        try:
            with lending(session, folder.id, history.recording), previewing(texts) as preview:
                store.commit(folder, _recorded(folder, history, frame, error, rows))
                report = pipeline.diagnose(folder, oracles, options, keep_inputs, preview)
        except KeyboardInterrupt:
            report = Report(engine="spark", unchecked=[UNSTARTED])
    report.notes += _remarks(history)
    report.unchecked += recorder().errors
    recorder().errors.clear()
    origins, steps = history.recording.origins, history.recording.steps
    schemas = {steps[t]: StructType.fromJson(json.loads(e.schema)) for t, e in origins.items()}
    inputs = functools.partial(as_frame, session, traced, schemas)
    return SessionFindings(in_users_words(report, texts), inputs)


@contextlib.contextmanager
def _run() -> Iterator[tuple[Store, RunFolder]]:
    with tempfile.TemporaryDirectory(dir=temporary.folder(), ignore_cleanup_errors=True) as place:
        store = Store(place)
        folder = store.begin()
        try:
            yield store, folder
        finally:
            store.remove(folder)


def _recorded(
    folder: RunFolder,
    history: History,
    frame: DataFrame,
    error: BaseException | None,
    rows: list[Any] | None,
) -> RunRecord:
    directory, started = os.getcwd(), time.time()
    # There is no script. Findings name files from the working directory.
    record = RunRecord(folder.id, f"{directory}/session", [], directory, started, engine="spark")
    record.sources = {file: each.text for file, each in history.texts.items()}
    driver = Driver(FRAMES_ONLY, TaskSettings(folder.lineage), record)
    frames = RunRecorder(ServedJob(driver), None)
    frames.take_over(history.recording, history.kept)
    own = frames.tagged(frame, history.last)

    def delivery() -> Delivery:
        is_whole = rows is not None and len(rows) <= COMPARED
        return results.returned(own, "collect", rows) if is_whole else Delivery(own.columns)

    try:
        with frames.acting(own, "collect", "records", delivery):
            if error:
                raise error.with_traceback(error.__traceback__)
            if rows is None and _is_harmless(history):
                rows = own.take(COMPARED + 1)
    except SparkError as raised:
        if not query_error_of(raised):
            said = str(raised).strip().partition("\n")[0]
            raise Refusal(f"Spark cannot compute the frame: {said}") from None
        record.status = 1
    record.seconds = time.time() - started
    folder.save_private("plan", (driver.plan, driver.stages))
    folder.save_private("surroundings", _AsItIs(directory, sys.argv, directory, record.sources))
    folder.save_private("frames", history.recording)
    return record


def _is_harmless(history: History) -> bool:
    """Whether computing the user's own frame has no effect. Only a replay is guarded."""
    is_observed = any(each.method == "observe" for each in history.recording.terms)
    is_unseen = history.unrecorded or history.is_of_rdds
    return not (is_observed or is_unseen or history.recording.has_functions)


def _remarks(history: History) -> Iterator[str]:
    if history.is_of_rdds:
        yield "A frame made of an RDD counts as a source. To look behind it, ask of the RDD."
    if history.unrecorded:
        call = history.unrecorded[0].call
        is_last = history.unrecorded[0].id == history.last
        which = (
            "This frame"
            if is_last
            else f"A frame that {os.path.relpath(call.file)}:{call.line} uses"
        )
        yield (
            f"{which} was made before recording began, or by a library, so it counts as a source. "
            "To look behind it, run the code that makes it again."
        )
    own = history.recording.frames_upto(history.last)
    for file in dict.fromkeys(each.call.file for each in history.unread):
        yield f"{os.path.relpath(file)} changed between calls that made the frame. Make it again."
    if not history.texts and len(own) > 1:
        yield "The text of the code is not at hand, or has changed on disk, so none of it is shown."
