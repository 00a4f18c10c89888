"""Finds the fewest inputs on which the whole script fails, where the driver feeds results back.

A trial repeats one action, with the values that the run's earlier ones gave.
"""

import contextlib
import itertools
import tempfile
from pathlib import Path

from ...analyzer.oracles.oracles import Oracles
from ...analyzer.search.budget import Budget, Spent
from ...analyzer.search.ddmin import Search
from ...analyzer.search.records import Records
from ...analyzer.verdict import Evidence
from ...runner.process import temporary
from ...runner.process.sandbox import Stopped
from ..dataflow.protocol import Dataflow
from ..dataflow.recorded import has_frames
from ..diagnosis.controls import Usual
from ..diagnosis.failures import WrongOutput
from ..diagnosis.inquiry import Case, Inquiry
from ..diagnosis.isolate import GIVEN_THE_DRIVER
from ..diagnosis.listing import listed_inputs
from .excerpt import reads_text, write_excerpt
from .reruns import QUICK, Reruns

MOST_RUNS = 100  # of the script, for one finding
SEARCHED = 2  # findings
FEW = 20  # inputs; more say nothing


def minimise_on_script(inquiry: Inquiry) -> None:
    cases = [each for each in inquiry.cases if each.is_given_the_driver]
    if not (cases and inquiry.options.rerun) or has_frames(inquiry.run.record):
        return
    budget = Budget(inquiry.allowance / 2)
    reruns = Reruns(inquiry, frozenset(), is_embedded=True)  # each has only a few lines
    with contextlib.closing(reruns), inquiry.timed("inputs"):
        for case in cases[:SEARCHED]:
            with budget.attempt(), tempfile.TemporaryDirectory(dir=temporary.folder()) as folder:
                _Minimiser(inquiry, case, reruns, Path(folder)).run(budget)


class _Minimiser:
    def __init__(self, inquiry: Inquiry, case: Case, reruns: Reruns, folder: Path) -> None:
        self._inquiry, self._case, self._reruns, self._folder = inquiry, case, reruns, folder
        self._sources = _one_for_each_file([case.dataflow, *case.feeds])
        self._runs = itertools.count(1)

    def run(self, budget: Budget) -> None:
        case, search = self._case, Search(self._fails, budget)
        everything = Records().union(*self._sources.values())
        if not (isinstance(case.failure, WrongOutput) and all(map(reads_text, self._sources))):
            return
        starts = (case.inputs, case.inputs | case.fed_by, case.wider | case.fed_by, everything)
        if any(search.fails(each & everything) for each in starts if len(each) <= QUICK):
            search.minimise()
        if search.best and search.minimal and len(search.best) <= FEW:
            self._list(search.best)

    def _fails(self, inputs: Records) -> bool:
        if (number := next(self._runs)) > MOST_RUNS:
            raise Spent
        failure = self._case.failure
        assert isinstance(failure, WrongOutput)
        self._case.finding.trials += 1
        stand_ins: dict[str, str] = {}
        for dataflow, own in self._sources.items():
            files = write_excerpt(dataflow, inputs & own, self._folder / str(number), False)
            stand_ins = files | stand_ins
        try:
            ran = self._reruns.run((), stand_ins, oracles=Oracles((failure.check,)))
        except Stopped:
            return False
        return bool(ran.judged and ran.outcome.failing and not (ran.status or ran.outcome.crashes))

    def _list(self, inputs: Records) -> None:
        case, finding = self._case, self._case.finding
        finding.notes = [each for each in finding.notes if each != GIVEN_THE_DRIVER]
        finding.minimal = True
        if inputs == case.inputs:
            return
        odd = Records().union(
            *(Usual(dataflow).odd_among(inputs & own) for dataflow, own in self._sources.items())
        )
        culprits = odd or (inputs & case.culprits) or inputs
        listed = (
            each
            for dataflow, own in self._sources.items()
            for each in listed_inputs(dataflow, (inputs - culprits) & own, culprits & own)
        )
        finding.inputs = sorted(listed, key=lambda each: each.role == "witness")
        finding.notes.append("The whole script fails on these inputs alone.")
        if odd:
            self._inquiry.observe(finding, Evidence.ODD_RECORD)


def _one_for_each_file(dataflows: list[Dataflow]) -> dict[Dataflow, Records]:
    """Returns the inputs of each from the files that no earlier one reads."""
    found, seen = {}, set[str]()
    for dataflow in dataflows:
        urls = {step: {e.url for e in own.files} for step, own in dataflow.readings.items()}
        if steps := [step for step in urls if urls[step] and seen.isdisjoint(urls[step])]:
            found[dataflow] = dataflow.inputs().at(*steps)
        seen = seen.union(*urls.values())
    return found
