"""The diagnosis of a stored run, phase by phase."""

from collections.abc import Callable

from ...analyzer.errors import Refusal
from ...analyzer.findings import Report
from ...analyzer.oracles.oracles import Oracles
from ...analyzer.search.budget import Budget
from ...runner.store.folder import RunFolder
from ..ending import driver_failure
from ..frames.opening import focus, has_frames, subject_of
from ..reopen import reopen
from ..summary import outline
from .actions import judged_action
from .crashes import explain_crashes
from .inquiry import Inquiry, Settings
from .judgement import judge_outputs


def choose_subject(inquiry: Inquiry) -> None:
    if action := judged_action(inquiry.run.record, inquiry.settings.at):
        inquiry.subject = subject_of(inquiry.run, action.stage)


def judge(inquiry: Inquiry) -> None:
    report = inquiry.report
    choose_subject(inquiry)
    if inquiry.subject is None:
        return
    with inquiry.timed("inputs"):
        try:
            inquiry.judgement = judge_outputs(inquiry.subject, inquiry.oracles)
        except Refusal as refusal:
            if not has_frames(inquiry.run.record):
                raise
            from ..frames.crashes import explain_latent_crash

            inquiry.subject = None
            explain_latent_crash(inquiry, refusal)
            return
        focus(inquiry.subject, inquiry.oracles, inquiry.judgement)
    report.checks, report.judged = inquiry.oracles.words, inquiry.judgement.judged
    report.notes += inquiry.judgement.notes
    inquiry.budget = Budget(inquiry.settings.budget)  # judging a large output can be a job itself


def _localize_crashes(inquiry: Inquiry) -> None:
    if inquiry.cases:
        from .raisers import localize_crashes

        localize_crashes(inquiry)


def _explain_outputs(inquiry: Inquiry) -> None:
    if inquiry.judgement.failing:
        from .outputs import explain_outputs

        explain_outputs(inquiry)


def _explain_missing(inquiry: Inquiry) -> None:
    judgement = inquiry.judgement
    if inquiry.oracles.missing or judgement.absent or judgement.judged <= 1:
        from ..missing.rdd.phase import explain_missing

        explain_missing(inquiry)
        if has_frames(inquiry.run.record):
            from ..missing.frames.phase import explain_missing_rows

            explain_missing_rows(inquiry)


def _look_for_hazards(inquiry: Inquiry) -> None:
    if inquiry.run.is_deadly:  # its experiments call the job's functions unguarded
        inquiry.report.notes.append("Hazards were not looked for, as a record ended its process.")
    elif inquiry.report.findings or not inquiry.oracles.given:
        from ..hazards.rdd.phase import look_for_hazards

        look_for_hazards(inquiry)
        if has_frames(inquiry.run.record):
            from ..hazards.frames.phase import look_for_frame_hazards

            look_for_frame_hazards(inquiry)


def _note_driver_failure(inquiry: Inquiry) -> None:
    record = inquiry.run.record
    if record.status and not record.crashes:
        inquiry.report.findings.insert(0, driver_failure(inquiry.run.folder))


def _repair(inquiry: Inquiry) -> None:
    settings = inquiry.settings
    if inquiry.report.findings and (settings.mutation or settings.reproducer):
        from ..repair.phase import repair

        repair(inquiry)


PHASES: tuple[Callable[[Inquiry], None], ...] = (
    judge,
    explain_crashes,
    _localize_crashes,
    _explain_outputs,
    _explain_missing,
    _look_for_hazards,
    _note_driver_failure,
    _repair,
)


def diagnose(
    folder: RunFolder, oracles: Oracles | None = None, settings: Settings | None = None
) -> Report:
    """Finds what is wrong with a run, and stores the findings with it."""
    settings = settings or Settings()
    report = outline(folder)
    with reopen(folder, settings.workers) as run:
        inquiry = Inquiry(run, report, oracles or Oracles(), settings, Budget(settings.budget))
        for phase in PHASES:
            phase(inquiry)
    folder.save_findings(report)
    return report
