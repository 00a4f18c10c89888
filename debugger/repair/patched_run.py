"""The inside of a sandbox that runs a patched script, and judges it as the run was judged."""

import contextlib
import dataclasses
import functools
import logging
import os
import shutil
import tempfile
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from ...analyzer.cells import Line
from ...analyzer.errors import Refusal
from ...analyzer.findings import Report
from ...analyzer.oracles.oracles import Oracles
from ...analyzer.oracles.tables import first_rows
from ...analyzer.sources import is_python
from ...runner import stand_ins
from ...runner.effects.guard import unguarded
from ...runner.effects.overlay import Overlay
from ...runner.process import confinement
from ...runner.process.sandbox import Stopped
from ...runner.sources import exists
from ...runner.store.record import EarlierRun, WriteRecord
from ...runner.store.store import RunFolder
from ..dataflow.recorded import merged_count
from ..diagnosis.actions import NoAction, chosen_action
from ..diagnosis.inquiry import FixTest, Inquiry
from ..diagnosis.judging import choose_dataflow, judge
from ..launch import launch
from ..options import Options
from ..reopen import reopen
from ..safety import StoppedAtEffect
from .outcome import Outcome, summarise
from .rerun_store import RerunStore, hide_files, replace_files, undo_writes

if TYPE_CHECKING:  # it imports PySpark
    from ...runner.engines.spark.lending import Loan


Gathering = Literal["rows", "files"]  # the files only if the job writes Parquet


class NotRun(Stopped):
    """It could not be run, as when Spark does not start. That says nothing against an edit."""


@dataclass(frozen=True)
class Rerun:
    script: str
    arguments: list[str]
    directory: str
    options: Options
    oracles: Oracles
    scratch: str  # a folder that the asker removes
    sources: Mapping[str, bytes] = field(default_factory=dict)  # in place of those files
    inputs: Mapping[str, str] = field(default_factory=dict)  # stand-ins
    at: Line | None = None
    wanted: Collection[str | None] = ()
    tests: tuple[FixTest, ...] = ()
    earlier: Sequence[EarlierRun] = ()  # the jobs to run first
    undone: Sequence[WriteRecord] = ()  # what those jobs and this one have really written
    hidden: Sequence[str] = ()  # other files that they are not to find
    gathers: Gathering | None = None  # the outputs themselves are wanted
    loan: "Loan | None" = None  # the asker's Spark


@dataclass
class Ran:
    outcome: Outcome
    status: int
    judged: bool  # it got as far as the action to judge
    stopped_at: str  # the effect that it was stopped at, if any
    actions: int  # how many it finished
    fixed: list[bool | None]  # what each of the rerun's tests said
    gathered: list[list[Any]] = field(default_factory=list)  # by partition
    saved: WriteRecord | None = None  # or else files that have them, in the rerun's `scratch`

    @property
    def faults(self) -> list[str]:
        outcome = self.outcome
        found = [f"{error}, {count:,} times" for error, count in outcome.crashes.items()]
        if self.stopped_at and not self.judged:
            found.append(f"the script is stopped early: {self.stopped_at}")
        elif self.status or not self.judged:
            found.append(f"the script ends early, with status {self.status}")
        if outcome.failing:
            examples = ", ".join([seen.text for seen in outcome.sample if seen.fails][:3])
            found.append(f"{outcome.failing:,} of {outcome.judged:,} outputs fail: {examples}")
        if outcome.lacking:
            found.append(f"outputs absent or repeated: {outcome.lacking:,}")
        return found


def answer(rerun: Rerun) -> Ran:
    """Call it in a sandbox only: it changes the process."""
    try:
        return _on_lent_spark(rerun, rerun.loan) if rerun.loan else _run(rerun)
    except NoAction:
        raise Stopped("does not run the action that is judged") from None
    except Refusal as refusal:
        raise NotRun(f"could not be run: {refusal}") from None


def _on_lent_spark(rerun: Rerun, loan: "Loan") -> Ran:
    from ...runner.engines.spark import lending, lifetime

    lending.offered.append(loan)
    try:
        with contextlib.suppress(lending.Unshareable):
            return _run(rerun)
    finally:
        lending.offered.clear()
        lifetime.release()
    return _run(rerun)


def _run(rerun: Rerun) -> Ran:
    def prepare(overlay: Overlay) -> None:
        undo_writes(overlay, rerun.undone)
        hide_files(overlay, rerun.hidden)
        unimported = (each for each in rerun.sources if not (is_python(each) and each in present))
        replace_files(overlay, {each: rerun.sources[each] for each in unimported})

    os.chdir(rerun.directory)
    stand_ins.announce({})
    present = set(filter(exists, rerun.sources))
    store = RerunStore(rerun.options, prepare)
    confinement.confine(*store.writable_folders, rerun.scratch)
    with tempfile.TemporaryDirectory(dir=rerun.scratch) as scratch, contextlib.ExitStack() as stack:
        stack.callback(store.close)
        files = {path: Path(scratch, f"{n}.py") for n, path in enumerate(rerun.sources)}
        for path, file in files.items():
            file.write_bytes(rerun.sources[path])
        stand_ins.announce({**rerun.inputs, **{path: str(file) for path, file in files.items()}})
        # Spark keeps nothing for us to judge without it, and cannot give a frame's `rdd` again.
        lineage = bool(rerun.tests) or rerun.options.engine == "spark"
        options = dataclasses.replace(
            rerun.options,
            on_crash="skip",
            lineage=lineage,
            sandboxed=True,
            hand_offs=bool(rerun.tests),
        )
        try:
            for each in rerun.earlier:
                own = dataclasses.replace(options, module=bool(each.module), py_files=each.py_files)
                with contextlib.chdir(each.directory):
                    _launch(each.module or each.script, each.arguments, own, store)
            folder = _launch(rerun.script, rerun.arguments, options, store)
            run = stack.enter_context(reopen(folder, options.workers))
            inquiry = Inquiry(
                run, Report(), rerun.oracles, Options(at=rerun.at, rows=rerun.options.rows)
            )
            (judge if rerun.tests else choose_dataflow)(inquiry)
            flow = inquiry.dataflow
            saved = _saved(inquiry, rerun.scratch) if rerun.gathers == "files" else None
            wants_rows = rerun.gathers and not saved
            gathered = list(flow.scan(first_rows).values()) if flow and wants_rows else []
            outcome = _crashes(inquiry) if rerun.gathers else whole_outcome(inquiry, rerun.wanted)
            fixed = [_passes(test, inquiry) for test in rerun.tests]
        except StoppedAtEffect as stopped:
            return Ran(Outcome(), 0, False, stopped.effect, 0, [])
        record = folder.record
        return Ran(
            outcome,
            record.status,
            bool(inquiry.dataflow),
            record.stopped_at,
            len(record.actions),
            fixed,
            gathered,
            saved,
        )


def _saved(inquiry: Inquiry, scratch: str) -> WriteRecord | None:
    """Copies the judged action's files out of the run's own scratch, which is to be removed."""
    from ..dataflow.dataframe.delivered import typed_write

    action = chosen_action(inquiry.run.record, inquiry.options)
    if not (action and (write := typed_write(inquiry.run, action))):
        return None
    with unguarded():
        folder, files = tempfile.mkdtemp(dir=scratch), []
        for each in write.files:
            path = folder + each.path.removeprefix(write.folder)
            os.makedirs(os.path.dirname(path), exist_ok=True)
            files.append(dataclasses.replace(each, path=shutil.copy2(each.path, path)))
    return dataclasses.replace(write, folder=folder, files=files)


def _launch(script: str, arguments: list[str], options: Options, store: RerunStore) -> RunFolder:
    logging.root.handlers.clear()  # an earlier run's would make `basicConfig` do nothing
    return launch(script, arguments, options, store=store)


def _passes(test: FixTest, inquiry: Inquiry) -> bool | None:
    """Returns None if the test left something unchecked. If it met a bug of ours, raises that."""
    inquiry.report.unchecked.clear()
    has_passed = test(inquiry)
    if inquiry.errors:
        raise inquiry.errors[0]
    return None if has_passed and inquiry.report.unchecked else has_passed


def whole_outcome(inquiry: Inquiry, wanted: Collection[str | None]) -> Outcome:
    record, outcome = inquiry.run.record, Outcome()
    if inquiry.dataflow:
        parts = inquiry.dataflow.scan(functools.partial(summarise, inquiry.oracles, wanted))
        outcome = Outcome.of_partitions(parts.values())
        outcome.count_lacking(inquiry.oracles)
    outcome.crashes = _crashes(inquiry).crashes
    outcome.merged = merged_count(record, outcome.judged)
    return outcome


def _crashes(inquiry: Inquiry) -> Outcome:
    found = (Counter({each.error: each.count}) for each in inquiry.run.record.crashes)
    return Outcome(crashes=sum(found, Counter()))
