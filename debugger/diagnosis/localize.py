"""Ranks the operations that a failure ran, from probed trials of failing and passing records."""

import re
from dataclasses import dataclass
from typing import Any

from ...analyzer.fields import as_number, is_pair, leaves
from ...analyzer.findings import Operation
from ...analyzer.oracles.checks import Holds
from ...analyzer.ranking import place, suspect
from ...analyzer.search.influence import Norm
from ...analyzer.search.records import Records
from ...analyzer.search.spectra import FORMULAS, Tally, tallies, tarantula
from ...rewriter.probes.recorder import Recorder
from ...rewriter.probes.spectrum import NOTHING, Spectrum
from ...rewriter.sites import Site
from ..dataflow.protocol import Dataflow, Lineage
from .failures import WrongOutput
from .inquiry import Case, Inquiry

SHOWN = 50  # operations in a finding
TELLING = 0.8  # a Tarantula score: at most a quarter of the passing tests ran the operation
FEWEST_PASSING = 3  # tests, for a score to tell anything
_COMPUTE_NOTHING = {"taken", "not-taken", "constant", "captured", "value"}
_PATHS = {"taken": "was true", "not-taken": "was false"}


@dataclass(frozen=True)
class Marks:
    """The operations that set one failing test apart from the passing ones."""

    ran: frozenset[Site] = frozenset()
    telling: frozenset[Site] = frozenset()
    exclusive: bool = False  # no passing test ran them


class Localizer:
    def __init__(self, inquiry: Inquiry) -> None:
        self.inquiry = inquiry
        self._recorder = Recorder()
        self._variant = inquiry.program.probed(self._recorder)
        self._spectra: dict[tuple[Dataflow, Records, bool], Spectrum] = {}

    def spectrum(self, dataflow: Dataflow, inputs: Records, hold: Lineage | None) -> Spectrum:
        """Returns the operations that a probed trial ran."""
        key = dataflow, inputs, hold is None
        if key not in self._spectra:
            self._recorder.take()
            with self._variant:
                dataflow.trial(inputs, self._variant, hold)
            editor = dataflow.editor(self.inquiry.program)
            self._spectra[key] = editor.observe(inputs, self._recorder.take())
        return self._spectra[key]

    def marks(self, case: Case) -> Marks:
        counted = self._tallies(case, case.failing[:1])
        scores = {site: tarantula(tally) for site, tally in counted.items()}
        best = max(scores.values(), default=0.0)
        if best < TELLING or len(case.passing) < FEWEST_PASSING:
            return Marks(frozenset(scores))
        telling = frozenset(site for site, score in scores.items() if score == best)
        return Marks(frozenset(scores), telling, exclusive=best == 1)

    def rank(self, case: Case, bad_data: bool = False) -> None:
        """Among equal scores, evidence from values and taint decides, then the order of running.

        Of bad data, only the operations that carried its odd value are listed.
        """
        if not case.failing:
            return
        own = self.spectrum(case.dataflow, case.failing[0], case.hold)
        counted = self._tallies(case, case.failing)
        formula = FORMULAS[self.inquiry.options.formula]
        outlying = self._outlying(case, own)
        outputs = _outputs(case)
        side = _failing_side(case, outputs)
        aside = _aside(own, side)
        makers = _makers(own, outputs if side is None else [each[side] for each in outputs])
        feeding = _feeding(own) if case.finding.kind == "crash" else {}

        def order(site: Site) -> tuple[object, ...]:
            tally = counted[site]
            makes = site in makers and not outlying and (tally.passed or not tally.passing)
            evidence = site.kind in _COMPUTE_NOTHING, site not in outlying, site in aside, not makes
            return -round(formula(tally), 9), -tally.failed, -feeding.get(site, 0), *evidence

        case.sites = sorted(own.ran, key=order)
        operations: dict[tuple[object, ...], Operation] = {}
        orders: dict[tuple[object, ...], tuple[object, ...]] = {}
        for site in case.sites:
            if len(operations) < SHOWN and (site in outlying or not (bad_data and outlying)):
                operation = self.operation(site, own, counted[site])
                operations.setdefault(place(operation), operation)
                orders.setdefault(place(operation), order(site))
        case.finding.operations = listed = list(operations.values())
        scale = max([1.0, *(each.score for each in listed)])  # one formula's scores pass 1
        least = min((each.score for each in listed), default=0)
        ordered = list(orders.values())
        for each, own_order in zip(listed, ordered, strict=True):
            turn = ordered.index(own_order) + (ordered.count(own_order) + 1) / 2  # equals share it
            suspect(
                case.finding, each, spectrum=(each.score - least) / scale, spectrum_rank=1 / turn
            )
        for each in listed[: bool(bad_data and outlying)]:
            suspect(case.finding, each, odd_input=1)
        notes = self.inquiry.report.notes
        notes += [note for note in self.inquiry.program.notes if note not in notes]

    def operation(self, site: Site, spectrum: Spectrum, tally: Tally) -> Operation:
        score = round(FORMULAS[self.inquiry.options.formula](tally), 4)
        failing = f"{tally.failed} of {tally.failing} failing trials"
        passing = f", {tally.passed} of {tally.passing} passing" if tally.passing else ""
        evidence = f"{_PATHS.get(site.kind, 'ran')} in {failing}{passing}"
        file, values = self.inquiry.program.relative(site.file), spectrum.values(site)
        return Operation(
            file, site.line, site.column, site.code, score, site.function, values, evidence
        )

    def _tallies(self, case: Case, failing: list[Records]) -> dict[Site, Tally]:
        case.dataflow.foresee([*failing, *case.passing])
        passing = [spectrum.samples for spectrum in self._passing(case)]
        return tallies([self.spectrum(case.dataflow, e, case.hold).ran for e in failing], passing)

    def _passing(self, case: Case) -> list[Spectrum]:
        return [self.spectrum(case.dataflow, test, None) for test in case.passing]

    def _outlying(self, case: Case, own: Spectrum) -> set[Site]:
        """Returns the operations whose results are unlike those of passing tests."""
        passing = self._passing(case)
        found = set()
        for site in own.ran:
            norm = Norm(result for each in passing for result in _results(each, site))
            if any(norm.oddity(result).striking for result in _results(own, site)):
                found.add(site)
        return found


def _results(spectrum: Spectrum, site: Site) -> list[object]:
    results = (sample.result for sample in spectrum.samples.get(site, ()))
    return [result for result in results if result is not NOTHING]


def _outputs(case: Case) -> list[Any]:
    """Returns the outputs of the first failing test."""
    if not isinstance(case.failure, WrongOutput):
        return []
    counterparts = case.failure.counterparts(
        case.dataflow.trial(case.failing[0], hold=case.hold)
    ).values()
    failing = [each for each in counterparts if case.failure.general and case.failure.fails(each)]
    return (failing or list(counterparts))[:SHOWN]


def _failing_side(case: Case, outputs: list[Any]) -> int | None:
    """Returns 0 if the key fails and 1 if the value does, by swapping with a passing pair."""
    failure = case.failure
    if not (isinstance(failure, WrongOutput) and outputs and all(map(is_pair, outputs))):
        return None
    match failure.check:
        case Holds(test) if not test.file and not re.search("key|record", test.text):
            return 1
    if not (failure.general and case.passing):
        return None
    others = case.dataflow.trial(case.passing[0]).outputs.values()
    good = next((each for each in others if is_pair(each) and failure.fails(each) is False), None)
    if good is None:
        return None
    (key, value), (good_key, good_value) = outputs[0], good
    verdicts = [failure.fails((key, good_value)), failure.fails((good_key, value))]
    return verdicts.index(True) if set(verdicts) == {True, False} else None


def _makers(spectrum: Spectrum, failing: list[Any]) -> set[Site]:
    """Returns the operations whose result is a number in a failing output, or its text."""
    made = {repr(leaf) for _, leaf in leaves(failing, SHOWN) if as_number(leaf) is not None}
    made.update(repr(each) for each in failing if isinstance(each, str))
    return {
        site
        for site in spectrum.ran
        for result in _results(spectrum, site)
        if isinstance(result, str) or (site.kind != "index" and as_number(result) is not None)
        if repr(result) in made
    }


def _feeding(spectrum: Spectrum) -> dict[Site, int]:
    """Returns the operations that made the operands of one that raised, numbered as they ran."""
    made = frozenset().union(*(each.taint.data for each in spectrum.raised.values()))
    return {site: turn for turn, site in enumerate(spectrum.ran, 1) if site in made}


def _aside(spectrum: Spectrum, side: int | None) -> set[Site]:
    """Returns the operations that taint no result, or only the passing side of a pair."""
    aside = set(spectrum.ran) - spectrum.data - spectrum.control
    for taint in spectrum.results.values():
        if side is not None and len(taint.parts) == 2:
            failing, other = taint.parts[side], taint.parts[1 - side]
            aside |= other.data - failing.data - failing.control
    return aside
