"""Adds to each crash what probes can tell: the values that raised, and what led to them."""

import dataclasses

from ...analyzer.ranking import place
from ...analyzer.search.records import Records
from .inquiry import Case, Inquiry
from .localize import Localizer

LEADING = 5  # operations listed after the one that raised


def localize_crashes(inquiry: Inquiry) -> None:
    for case in inquiry.cases:
        if case.finding.kind == "crash" and case.reproduced:
            with inquiry.timed("operations"), inquiry.budget.attempt():
                inquiry.budget.check()
                _localize(inquiry, case)


def _localize(inquiry: Inquiry, case: Case) -> None:
    dataflow, finding = case.dataflow, case.finding
    for source in case.inputs.steps:
        # Other lines in the place of the failing ones, in a run so that they are quick to read.
        rest, others = case.inputs - case.inputs.at(source), dataflow.inputs().at(source)
        middle = len(others) // 2 if len(others) > dataflow.cost.controls else 0
        run = others.slice(middle, middle + dataflow.cost.controls // 4)
        dataflow.foresee(tests := [rest | Records.of(ref) for ref in run])
        for test in tests:
            inquiry.budget.check()
            if case.failure.absent_from(dataflow.trial(test)):
                case.passing.append(test)
    raiser = finding.operations[0]
    localizer = Localizer(inquiry)
    localizer.rank(case)
    frame = finding.frames[-1] if finding.frames else None
    site = inquiry.program.site_of_frame(frame) if frame else None
    if site:
        spectrum = localizer.spectrum(dataflow, case.inputs, case.hold)
        raiser = dataclasses.replace(raiser, values=spectrum.last_values(site))
        case.sites = [site, *(each for each in case.sites if each != site)]
    shown = {place(raiser), site and (raiser.file, site.line, site.column, site.code)}
    leading = [each for each in finding.operations if place(each) not in shown]
    finding.operations = [raiser, *leading[:LEADING]]
