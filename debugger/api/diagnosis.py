"""`bigdebug debug`, for the API. It runs in a child process, which has the job's hash seed."""

import html
from dataclasses import replace
from typing import Any

from ...analyzer.findings import Report
from ...analyzer.oracles.checks import Labelled, Predicate
from ...analyzer.oracles.oracles import Oracles
from ...reports import presentable, render
from ...runner.engines.local import warm_up
from ...runner.process.child import Child, Messenger
from ...runner.process.confinement import confine
from ...runner.stages.live.fingerprints import fingerprint
from ...runner.store.folder import RunFolder
from ...runner.store.store import Store
from ..options import Options
from .opened import Opened


class Findings(Report):
    """A report that shows itself as `bigdebug debug` prints it."""

    def render(self, format: str = "table", redact: bool = False) -> str:
        """As `table`, `markdown`, `html` or `json`."""
        return render(self, format, redact)

    def __repr__(self) -> str:
        return self.render()

    def _repr_html_(self) -> str:
        return f"<pre>{html.escape(self.render())}</pre>"


def diagnose(opened: Opened, given: Oracles, options: Options) -> Findings:
    return _ask(_diagnose, opened.folder, given, replace(options, workers=opened.workers))


def diagnose_outputs(opened: Opened, outputs: list[Any], options: Options) -> Findings:
    chosen = set(map(fingerprint, outputs))
    is_chosen = Predicate.parse("wrong", lambda each: fingerprint(each) in chosen, "your choice")
    return diagnose(opened, Oracles((Labelled(is_chosen, is_choice=True),)), options)


def describe(opened: Opened) -> Findings:
    from ..summary import outline

    with opened.describing:
        report = opened.folder.findings
        if report is None and opened.record.crashes:
            return _ask(_describe, opened.folder)
    return Findings(**vars(report or outline(opened.folder)))


def _ask(*call: Any) -> Findings:
    return Findings(**vars(presentable(Child(*call, first=warm_up).result())))


def _diagnose(_: Messenger, folder: RunFolder, given: Oracles, options: Options) -> Report:
    from .. import pipeline

    confine(*Store.holding(folder).writable_folders)
    return pipeline.diagnose(folder, given, options)


def _describe(_: Messenger, folder: RunFolder) -> Report:
    from .. import pipeline

    confine(*Store.holding(folder).writable_folders)
    folder.save_findings(report := pipeline.describe(folder))
    return report
