"""Runs the job with some or all of its code as it was. The files on disk stay as they are."""

import functools
import os
import shutil
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from ...analyzer.cells import Line, cell_of
from ...analyzer.errors import Refusal
from ...analyzer.oracles.comparison import Difference, differences
from ...analyzer.oracles.expected import Expected
from ...analyzer.oracles.tables import require_few
from ...analyzer.secrets.masker import masker
from ...analyzer.secrets.names import NamedValue
from ...analyzer.sources import is_config, settings
from ...rewriter import changes
from ...rewriter.edits.patches import encoded
from ...runner.effects.guard import unguarded
from ...runner.process.sandbox import Stopped
from ...runner.sources import exists, read_source
from ...runner.store.record import WriteRecord
from ..diagnosis.inquiry import Inquiry
from ..options import Baseline
from ..repair.patched_run import Gathering, NotRun, Ran
from ..repair.reruns import Reruns
from .stored import input_files

if TYPE_CHECKING:  # it imports PySpark
    from .saved import SavedTruth


class Versions:
    def __init__(self, inquiry: Inquiry, baseline: Baseline, reruns: Reruns) -> None:
        self._inquiry, self.baseline, self._reruns = inquiry, baseline, reruns
        record, data = inquiry.run.record, input_files(inquiry.run.folder)
        if any(map(cell_of, record.sources)):  # whose numbers shift from one version to the next
            raise Refusal("--against cannot compare the cells of an .ipynb file. Use --expected.")
        ran = {path: text for path, text in record.sources.items() if not is_config(path)}
        paths = {path: path for path, text in baseline.files.items() if text and path not in data}
        paths |= {os.path.realpath(path): path for path in ran}  # as the job names them
        if baseline.files.get(os.path.realpath(record.script), "") is None:
            name = os.path.relpath(record.script)
            raise Refusal(f"--against {baseline.name}: {name} was not there. Name a later one.")
        on_disk = {path: read_source(path) for path in paths.values() if exists(path)}
        self.today = on_disk | ran
        found = {path: baseline.files.get(real, on_disk.get(path)) for real, path in paths.items()}
        self.earlier = {path: text for path, text in found.items() if text is not None}
        for texts in self.today, self.earlier:
            masker.learn_job(texts.values(), ())
            read = (each for path in filter(is_config, texts) for each in settings(texts[path]))
            masker.learn(NamedValue(each.key, each.value) for each in read)
        self.differences = functools.cache(self._differences)
        self.saved: SavedTruth | None = None  # if Spark is to compare

    def earlier_outputs(
        self, gathers: Gathering, arguments: list[str] | None = None, hidden: Sequence[str] = ()
    ) -> list[Any] | WriteRecord:
        """`hidden` are files that the earlier code is not to find."""
        try:
            ran = self._gather(self.earlier, gathers, arguments, hidden)
        except Stopped as stopped:
            raise Refusal(
                f"--against {self.baseline.name}: on today's data, the job as it was {stopped}. "
                "Name another revision, or give the right outputs with --expected."
            ) from None
        if ran.saved and ran.saved.has_null_partition:  # which may stand for an empty string
            return self.earlier_outputs("rows", arguments, hidden)
        return ran.saved or require_few(ran.gathered, self.baseline.name)

    def earlier_line(self, line: Line) -> Line:
        return self._moved(line, self.earlier)

    def _differences(
        self, expected: Expected, hunks: frozenset[changes.Hunk]
    ) -> set[Difference] | None:
        """Returns those that are left once the hunks are taken back, or None if the job fails."""
        gone = {path: text for path, text in self.earlier.items() if path not in self.today}
        try:
            texts = gone | changes.reverted(self.today, hunks)
            ran = self._gather(texts, "files" if self.saved else "rows")
        except NotRun as why:
            self._note_untried(f"it {why}")
            return None
        except Stopped:
            return None
        if not self.saved:
            return set(differences(expected, (row for each in ran.gathered for row in each)))
        if not ran.saved:
            if any(ran.gathered):
                self._note_untried("it does not save Parquet files that can be compared.")
            return None
        left = self.saved.differences(ran.saved)
        with unguarded():
            shutil.rmtree(ran.saved.folder)
        return left

    def _note_untried(self, why: str) -> None:
        said = f"The job with some edits taken back was not compared, as {why}"
        unchecked = self._inquiry.report.unchecked
        unchecked += [said] * (said not in unchecked)

    def _gather(
        self,
        texts: Mapping[str, str],
        gathers: Gathering,
        arguments: list[str] | None = None,
        hidden: Sequence[str] = (),
    ) -> Ran:
        at = self._inquiry.options.at
        files = {
            path: encoded(text) for path, text in texts.items() if text != self.today.get(path)
        }
        ran = self._reruns.with_files(
            files, at and self._moved(at, texts), arguments, hidden, gathers
        )
        if ran.stopped_at and not ran.judged:
            raise Stopped(f"is stopped: {ran.stopped_at}")
        if ran.status or not ran.judged or ran.outcome.crashes:
            raise Stopped("fails")
        return ran

    def _moved(self, line: Line, texts: Mapping[str, str]) -> Line:
        if isinstance(line, str):  # it is not the script's
            return line
        script = self._inquiry.run.record.script
        own = changes.hunks({script: self.today[script]}, texts)
        return line + sum(len(e.old) - len(e.new) for e in own if e.start + len(e.new) < line)
