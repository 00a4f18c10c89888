"""Runs the script itself with edits: to verify a repair, and to try edits of the driver's code."""

import contextlib
import dataclasses
import functools
import itertools
import os
import sys
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import psutil

from ...analyzer.cells import Line
from ...analyzer.errors import ChildError
from ...analyzer.oracles.oracles import Oracles
from ...analyzer.sources import is_config
from ...rewriter.edits.edit import Edit
from ...runner.process import temporary
from ...runner.process.sandbox import Limits, Sandbox, Stopped
from ...runner.sources import exists
from ...runner.store.record import EarlierRun
from ...runner.store.store import Store
from ..dataflow.opening import follow_hand_offs
from ..dataflow.recorded import recording_of
from ..diagnosis.inquiry import FixTest, Inquiry
from ..options import Options
from . import patched_run
from .excerpt import reads_text, with_headers, write_excerpt
from .goal import RepairGoal
from .outcome import Outcome
from .patched_run import Gathering, Ran, Rerun, whole_outcome

if TYPE_CHECKING:  # it imports PySpark
    from ...runner.engines.spark.lending import Loan

QUICK = 100_000  # inputs; a job with more is tried on an excerpt
SLOWER = 5  # times the run's seconds, on each core
STARTING = {"local": 6.0, "spark": 120.0}  # seconds of CPU
MEMORY = 0.6  # of what the machine has free


class Reruns:
    def __init__(
        self, inquiry: Inquiry, wanted: frozenset[str | None], is_embedded: bool = False
    ) -> None:
        """With `is_embedded`, a script that needs Spark is refused, wherever the run was."""
        self._is_on_spark = inquiry.run.record.engine == "spark" and not is_embedded
        self._inquiry, self._record, self._wanted = inquiry, inquiry.run.record, wanted
        script, path = self._record.script, list(sys.path)
        is_module = self._record.module
        folder = self._record.directory if is_module else os.path.dirname(os.path.realpath(script))
        with contextlib.suppress(ValueError):  # the user's modules must not shadow our imports
            path.remove(folder)
        self._sandbox = Sandbox.spawned(patched_run.__name__, path)
        self._scratch = tempfile.TemporaryDirectory(
            dir=temporary.folder(), ignore_cleanup_errors=True
        )
        self._whole: dict[tuple[frozenset[Edit], tuple[object, ...]], Ran] = {}
        self._excerpts: dict[int, tuple[Mapping[str, str], Ran] | None] = {}

    def start(self) -> None:
        if self._inquiry.options.rerun:
            self._sandbox.start()

    def close(self) -> None:
        self._sandbox.close()
        self._scratch.cleanup()

    @functools.cached_property
    def original(self) -> Outcome:
        """The outcome of the run that is being debugged."""
        return whole_outcome(self._inquiry, self._wanted)

    def whole(
        self,
        edits: tuple[Edit, ...],
        tests: tuple[FixTest, ...] = (),
    ) -> Ran:
        """Runs the edited script on the whole input. It may raise `Stopped` or `ChildError`."""
        key = frozenset(edits), tests
        if key not in self._whole:
            self._whole[key] = self.run(edits, {}, tests)
        return self._whole[key]

    def compare(
        self, goal: RepairGoal, edits: tuple[Edit, ...]
    ) -> tuple[Outcome, Outcome, bool] | None:
        """Returns the outcomes without and with the edits, and whether on the whole input."""
        try:
            if excerpt := self._excerpt(goal):
                before, ran = excerpt[1].outcome, self.run(edits, excerpt[0])
            else:
                before, ran = self.original, self.whole(edits, goal.tests)
        except Stopped:
            return None
        except ChildError as error:
            goal.note_error(error)
            return None
        if not ran.judged or ran.status:
            return None
        unfixed = ran.fixed.count(False)
        return (
            dataclasses.replace(before, lacking=before.lacking + len(goal.tests)),
            dataclasses.replace(ran.outcome, lacking=ran.outcome.lacking + unfixed),
            not excerpt,
        )

    def run(
        self,
        edits: tuple[Edit, ...],
        inputs: Mapping[str, str],
        tests: tuple[FixTest, ...] = (),
        oracles: Oracles | None = None,
    ) -> Ran:
        files = self._inquiry.program.encoded(edits)
        own = self._rerun(files, self._line(edits), oracles or self._inquiry.oracles)
        return self._ask(dataclasses.replace(own, inputs=inputs, tests=tests))

    def with_files(
        self,
        files: Mapping[str, bytes],
        at: Line | None,
        arguments: list[str] | None = None,
        hidden: Sequence[str] = (),
        gathers: Gathering = "rows",
    ) -> Ran:
        """Gathers the outputs of the job with other code, and without the `hidden` files."""
        own = self._rerun(files, at, Oracles(()), is_from_start=bool(hidden))
        given = own.arguments if arguments is None else arguments
        return self._ask(dataclasses.replace(own, arguments=given, hidden=hidden, gathers=gathers))

    def _rerun(
        self,
        files: Mapping[str, bytes],
        at: Line | None,
        oracles: Oracles,
        is_from_start: bool = False,
    ) -> Rerun:
        record = self._record
        # No run says which configuration it read, or which modules other code would import.
        is_unknown = is_from_start or any(is_config(e) or not exists(e) for e in files)
        earlier = self._earlier(None if is_unknown else set(files))
        return Rerun(
            record.module or record.script,
            record.arguments,
            record.directory,
            self._options,
            oracles,
            self._scratch.name,
            self._inquiry.program.runnable(()) | dict(files),
            at=at,
            wanted=self._wanted,
            earlier=earlier,
            undone=[e for each in (*(run.writes for run in earlier), record.writes) for e in each],
        )

    def _ask(self, rerun: Rerun) -> Ran:
        inquiry, record, earlier = self._inquiry, self._record, rerun.earlier
        cores = inquiry.options.workers or os.cpu_count() or 1
        seconds = STARTING[record.engine] * (1 + len(earlier))
        seconds += SLOWER * cores * (record.seconds + sum(each.seconds for each in earlier))
        memory = int(MEMORY * psutil.virtual_memory().available)
        with self._lending() as loan:
            limits = Limits(seconds, memory, (loan.pid,) if loan else ())
            ran: Ran = self._sandbox.ask(dataclasses.replace(rerun, loan=loan), limits)
        return ran

    def _lending(self) -> contextlib.AbstractContextManager["Loan | None"]:
        if not self._is_on_spark or recording_of(self._inquiry.run).is_remote:
            return contextlib.nullcontext()
        from ...runner.engines.spark.resuming import lending_spark

        return lending_spark(self._inquiry.run.folder)

    def _earlier(self, files: set[str] | None) -> list[EarlierRun]:
        """Returns the jobs before this one, from the first that has one of those files, or all."""
        follow_hand_offs(self._inquiry.run)
        followed = {run for each in recording_of(self._inquiry.run).followed for run in each.runs}
        runs = (each for each in self._record.earlier if each.id in followed)
        return list(
            itertools.dropwhile(lambda e: files is not None and files.isdisjoint(e.sources), runs)
        )

    @property
    def _options(self) -> Options:
        record, folder = self._record, self._inquiry.run.folder
        is_remote = self._is_on_spark and recording_of(self._inquiry.run).is_remote
        return dataclasses.replace(
            self._inquiry.options,
            engine="spark" if self._is_on_spark else "local",
            master=record.master if self._is_on_spark else None,
            remote=folder.load_private("spark").url if is_remote else None,
            store=Store.holding(folder).place.path,
            linger=True,
            module=bool(record.module),
            py_files=record.py_files,
            against=None,
        )

    def _line(self, edits: tuple[Edit, ...]) -> Line | None:
        """Returns the line of the judged action once the edits are made."""
        line = self._inquiry.options.at
        return line and self._inquiry.program.moved(self._record.script, line, edits)

    def _excerpt(self, goal: RepairGoal) -> tuple[Mapping[str, str], Ran] | None:
        """Returns stand-ins for a large input that still fail, and the unedited run on them."""
        dataflow = goal.dataflow
        if id(goal) not in self._excerpts:
            self._excerpts[id(goal)] = None
            is_large = dataflow and reads_text(dataflow) and len(dataflow.inputs()) > QUICK
            if dataflow and is_large and goal.fair and not goal.tests:
                inputs = with_headers(dataflow, goal.wide.inputs)
                folder = Path(self._scratch.name, f"excerpt-{len(self._excerpts)}")
                stand_ins = write_excerpt(dataflow, inputs, folder, partitioned=True)
                if stand_ins and (ran := self.run((), stand_ins)).outcome.wrong:
                    self._excerpts[id(goal)] = stand_ins, ran
        return self._excerpts[id(goal)]
