"""The diagnosis of a stored run, phase by phase."""

import functools
from collections.abc import Callable

from ..analyzer.errors import Refusal, noting_errors
from ..analyzer.findings import Report
from ..analyzer.oracles.oracles import Oracles
from ..analyzer.ranking import rank
from ..analyzer.search.budget import Budget
from ..analyzer.sources import is_config
from ..runner.store.folder import RunFolder
from . import progress, safety
from .diagnosis.crashes import explain_crashes
from .diagnosis.inquiry import Inquiry
from .diagnosis.judging import judge_all
from .diagnosis.trail import note_trail
from .diagnosis.unreplayed import replays_permitting
from .options import Options
from .reopen import reopen
from .summary import outline

CRASH_SECONDS = 20.0  # for narrowing the inputs of crashes in a run that is not diagnosed


def _compare(inquiry: Inquiry) -> None:
    if inquiry.options.against or inquiry.oracles.table:
        from .regression.phase import compare

        compare(inquiry)


def _adopt_own_check(inquiry: Inquiry) -> None:
    if inquiry.run.record.status:
        from .diagnosis.own_checks import adopt_own_check

        adopt_own_check(inquiry)


def _localize_crashes(inquiry: Inquiry) -> None:
    if inquiry.cases:
        from .diagnosis.raisers import localize_crashes

        localize_crashes(inquiry)


def _explain_outputs(inquiry: Inquiry) -> None:
    if inquiry.judgement.failing:
        from .diagnosis.outputs import explain_outputs

        explain_outputs(inquiry)


def _explain_missing(inquiry: Inquiry) -> None:
    judgement = inquiry.judgement
    if inquiry.oracles.missing or judgement.absent or judgement.judged <= 1:
        from .missing.phase import explain_missing

        explain_missing(inquiry)
    if inquiry.cases:
        from .missing.phase import note_unmatched_keys

        note_unmatched_keys(inquiry)


def _gather_evidence(inquiry: Inquiry) -> None:
    if inquiry.judgement.failing or inquiry.losses:
        from .evidence.phase import gather_evidence

        gather_evidence(inquiry)


def _break_down(inquiry: Inquiry) -> None:
    if inquiry.cases and inquiry.judgement.failing:
        from .diagnosis.breakdown import break_down

        break_down(inquiry)


def _look_for_hazards(inquiry: Inquiry) -> None:
    if inquiry.run.has_fatal_records:  # its experiments call the job's functions unguarded
        inquiry.report.unchecked.append(
            "Hazards were not looked for, as a record ended its process."
        )
    elif inquiry.report.findings or not inquiry.oracles.given:
        from .hazards.phase import look_for_hazards

        look_for_hazards(inquiry)


def _rank(inquiry: Inquiry) -> None:
    """The operation that raised, or that has a hazard, needs no ranking."""
    if inquiry.report.findings and any(map(is_config, inquiry.run.record.sources)):
        from .evidence.settings import suspect_settings

        suspect_settings(inquiry)
    for finding in inquiry.report.findings:
        if finding.kind in ("wrong-output", "missing-output"):
            rank(finding, inquiry.only_names(finding))


def _note_driver_failure(inquiry: Inquiry) -> None:
    record = inquiry.run.record
    if record.status and not record.crashes:
        from .diagnosis.driver_errors import note_driver_failure

        note_driver_failure(inquiry)


def _repair(inquiry: Inquiry) -> None:
    options = inquiry.options
    if options.against and inquiry.oracles.expected:
        from .regression.phase import narrow

        if inquiry.report.findings and options.mutation:
            inquiry.so_far(inquiry.report)
        narrow(inquiry)
    elif inquiry.report.findings and (options.mutation or options.reproducer):
        from .repair.phase import repair

        repair(inquiry)


def _minimise_on_script(inquiry: Inquiry) -> None:
    if any(each.is_given_the_driver for each in inquiry.cases):
        from .repair.whole_script import minimise_on_script

        minimise_on_script(inquiry)


PHASES: dict[Callable[[Inquiry], None], str] = {
    _compare: "the comparison of outputs",
    _adopt_own_check: "the reading of the job's own check",
    judge_all: "the judging of outputs",
    explain_crashes: "the search for records that crash",
    _localize_crashes: "the search for operations that crash",
    _explain_outputs: "the search for the causes of wrong outputs",
    _explain_missing: "the search for missing outputs",
    _break_down: "the breakdown of aggregates",
    _gather_evidence: "the derivation of wrong values",
    _look_for_hazards: "the search for hazards",
    _rank: "the ranking of operations",
    _note_driver_failure: "the account of the script's own error",
    _repair: "the search for repairs",
    _minimise_on_script: "the search for inputs on which the whole script fails",
    note_trail: "the account of hand-offs",
}


def _attempt(phase: Callable[[Inquiry], None], inquiry: Inquiry) -> None:
    """After an error of ours, the other phases still run."""
    try:
        phase(inquiry)
    except Refusal:
        raise
    except KeyboardInterrupt:
        if not inquiry.report.findings:
            raise
        inquiry.budget.interrupted = True
        inquiry.report.unchecked.append(f"Ctrl-C stopped {PHASES[phase]}.")
    except Exception as error:
        inquiry.note_error(error, PHASES[phase])


def _note_gaps(inquiry: Inquiry) -> None:
    """Says why there is no finding, if outputs fail or a search was cut short."""
    report, failing = inquiry.report, inquiry.judgement.failing
    if report.findings:
        return
    if failing:
        report.unchecked.append(f"No cause was found for the outputs that fail: {len(failing):,}.")
    if inquiry.budget.cut_short:
        report.unchecked.append(f"The search for faults stopped because {inquiry.budget.reason}.")


def diagnose(
    folder: RunFolder,
    oracles: Oracles | None = None,
    options: Options | None = None,
    then: Callable[[Inquiry], None] = lambda _: None,
    so_far: Callable[[Report], None] = lambda _: None,
) -> Report:
    """Finds what is wrong with a run, and stores the findings with it.

    `so_far` gets the causes while repairs are still to be looked for.
    `then` is called after the last phase, while the run is still open.
    """
    options = options or Options()
    report = outline(folder)
    report.unchecked += folder.record.unchecked
    if folder.record.stopped_at:
        report.unchecked.append(safety.why_stopped(folder.record.stopped_at))
    with noting_errors(report.unchecked), reopen(folder, options.workers) as run:
        inquiry = Inquiry(run, report, oracles or Oracles(), options, so_far=so_far)
        inquiry.budget = Budget(inquiry.allowance)
        with replays_permitting(inquiry) as attempt:
            for phase, activity in PHASES.items():
                progress.now(activity)
                attempt(functools.partial(_attempt, phase))
                if phase is _explain_outputs:  # the phases after it change the job
                    safety.forbid_effects()
        _note_gaps(inquiry)
        then(inquiry)
    folder.save_findings(_concluded(inquiry))
    return report


def describe(folder: RunFolder) -> Report:
    """Reports on a run without judging it. Only if it crashed are its functions called."""
    report = outline(folder)
    if not folder.record.crashes:
        return report
    with noting_errors(report.unchecked), reopen(folder) as run:
        inquiry = Inquiry(run, report, budget=Budget(CRASH_SECONDS))
        with replays_permitting(inquiry) as attempt:
            attempt(explain_crashes)
    return _concluded(inquiry)


def _concluded(inquiry: Inquiry) -> Report:
    for finding in inquiry.report.findings:
        finding.blame = inquiry.blame(finding)
    return inquiry.report
