"""Works out what speaks for and against an edit that passes, for `belief` to weigh."""

from collections.abc import Iterator

from ...analyzer.fields import NUMERAL
from ...rewriter.edits.edit import Edit
from . import effects
from .belief import Objection, Support
from .candidates import Candidate
from .cause import OF_A_DROP
from .goal import RepairGoal
from .outcome import Outcome

TIDIER = -0.5  # the smell of an edit that leaves the code clearly tidier
SLIP = 2.5  # the size of an edit of a number by one, or by one digit
RARE = 3.0  # the least rarity of a mistake that is no common slip
_REARRANGING = ("operator", "order", "sibling")  # which compute with the same values
_REVERSING = ("comparison", "negation", "direction")


def assess(goal: RepairGoal, fix: Candidate, before: Outcome, after: Outcome) -> None:
    """Gives the fix its support, and adds to the objections that its earlier trials raised."""
    _weigh(goal, fix, before, after)
    if any(each.is_arbitrary for each in fix.edits):  # it passed in this order of the rows
        fix.objections.add(Objection.ARBITRARY)


def _weigh(goal: RepairGoal, fix: Candidate, before: Outcome, after: Outcome) -> None:
    edit = fix.edits[0]
    if fix.gives_expected:
        # A number that is worked out from one value gives that value, whatever the fault is.
        is_fitted = edit.kind == "fitted" and before.failing < 2
        fix.support, fix.objections = (
            Support.EXPECTED,
            {Objection.FITS_CONSTANT} if is_fitted else set(),
        )
        return
    if goal.tests:  # the fix was written for a hazard, and the hazard is gone
        fix.support = Support.UNDOES_CAUSE
        fix.objections &= {Objection.PARTIAL}
        return
    fix.is_confined = bool(fix.keeps_records) and (edit.discards or goal.cause.is_on_path(edit))
    fix.reshapes = effects.reshapes(before, after)
    undoes = fix.is_prescribed or goal.cause.is_undone_by(edit)
    # The other side's column stands in for a null, and so has to agree where there is none.
    undoes &= edit.kind != "side" or _keeps_passing(goal, before, after)
    # Where nothing came through, to let the rows through as they are only switches the step off.
    is_lost = goal.finding.kind == "missing-output"  # and any laxer condition brings it back
    undoes &= not (is_lost and edit.kind in OF_A_DROP and not before.judged)
    # Any change of its row passes a label, so there the ranking has to be sure.
    is_sure = goal.finding.is_certain or not goal.is_labelled
    may_remove = _may_remove(goal, fix, before, after)
    keeps_keys = (goal.is_labelled or goal.is_key_right) and not undoes
    if not may_remove and effects.removes_rows(before, after, goal.is_labelled, keeps_keys):
        fix.objections.add(Objection.REMOVES_ROWS)
    if edit.after.startswith("not ") and effects.makes_flags(before, after):
        fix.objections.add(Objection.DODGES)  # as when None becomes True
    if edit.after.startswith("str(") and after.fingerprint == before.fingerprint:
        fix.objections.add(Objection.DODGES)  # as when None becomes "None"
    if edit.kind == "direction" and may_remove:
        fix.objections -= {Objection.DODGES}  # no right output is there to be hidden
    if undoes and is_sure:
        fix.support = Support.UNDOES_CAUSE
        fix.objections -= {Objection.FLATTENS}
        return
    if goal.finding.kind == "wrong-output" and effects.erases(before, after):
        fix.objections.add(Objection.ERASES)
    if not edit.discards and effects.flattens(before, after, goal.right_columns):
        fix.objections.add(Objection.FLATTENS)
    is_constant = edit.kind in ("constant", "fitted") or NUMERAL.fullmatch(edit.after.strip())
    if is_constant and edit.kind != "index" and _is_fitted(goal, fix, before, after):
        fix.objections.add(Objection.FITS_CONSTANT)
    fix.objections.update(_doubts(goal, fix, before, after, is_sure))
    fix.support = Support.NONE if is_lost and not _is_bound(edit) else Support.PLAUSIBLE
    fix.is_guess = _is_guess(goal, fix)


def _is_guess(goal: RepairGoal, fix: Candidate) -> bool:
    """Few real faults are slips, so among many edits one often passes by luck.

    A common slip at the ranked cause is taken for one. Another name in a name's place is not, as
    there are many to choose from, unless the code is the tidier for it. Where every output
    fails, the ranking has nothing to contrast, and all that feeds the value is as likely. An edit
    away from what raised needs records that got through, and that it leaves as they were.
    """
    edit, cause, judgement = fix.edits[0], goal.cause, goal.inquiry.judgement
    if fix.is_confined or cause.is_met_by(edit.kind) or (edit.discards and goal.has_bad_data):
        return False
    if goal.finding.kind == "crash":
        is_led_to = bool(fix.keeps_records) or cause.is_at_first(edit)
    else:
        is_at = cause.is_at(edit) or (not judgement.passing and cause.is_fed_by(edit))
        is_led_to = is_at and edit.kind != "variable"
    is_led_to |= goal.inquiry.program.smell(edit) <= TIDIER
    return fix.rarity >= RARE or not is_led_to


def _doubts(
    goal: RepairGoal, fix: Candidate, before: Outcome, after: Outcome, is_sure: bool
) -> Iterator[Objection]:
    """Yields the objections to an edit that undoes nothing which the diagnosis saw."""
    edit = fix.edits[0]
    is_bad_data = edit.discards and goal.has_bad_data
    # The code itself shows some faults, as by a variable that nothing reads.
    is_evident = not goal.is_labelled and (
        fix.revives or goal.inquiry.program.smell(edit) <= TIDIER
    )
    if goal.finding.kind == "crash" and fix.keeps_records is False and not is_evident:
        yield Objection.BREAKS_RECORDS  # a crash says nothing against the records that got through
    # A total may pass with a failing record in it.
    if not (_keeps_passing(goal, before, after) or fix.keeps_records or is_evident or is_bad_data):
        yield Objection.CHANGES_PASSING
    is_answer = is_bad_data or goal.cause.is_met_by(edit.kind)
    # Where nothing was right, an edit can pass by computing something else altogether.
    is_alike = edit.kind in _REARRANGING or effects.replaces_rows(before, after)
    if not (before.passing or fix.keeps_records or is_evident or is_answer or is_alike):
        yield Objection.UNCHECKED
    if edit.adds_code and not is_answer:
        yield Objection.UNCALLED_FOR
    if not (is_bad_data or is_evident or (is_sure and goal.cause.allows(edit))):
        yield Objection.ELSEWHERE


def _keeps_passing(goal: RepairGoal, before: Outcome, after: Outcome) -> bool:
    """Records whose key is put right join the outputs that passed."""
    return goal.is_key_wrong or effects.keeps_passing(before, after)


def _is_fitted(goal: RepairGoal, fix: Candidate, before: Outcome, after: Outcome) -> bool:
    """Some value of a constant passes most oracles.

    So it must end a crash, or be a slip that the passing outputs or records bear out.
    """
    edit = fix.edits[0]
    if goal.finding.kind == "crash":
        return False
    is_slip = edit.size <= SLIP and (NUMERAL.fullmatch(edit.after) or goal.is_key_wrong)
    is_tested = goal.finding.kind == "wrong-output" and not goal.is_labelled
    is_borne_out = fix.keeps_records or (before.passing and not effects.changed(before, after))
    return not (edit.kind != "drop" and is_slip and is_tested and is_borne_out)


def _may_remove(goal: RepairGoal, fix: Candidate, before: Outcome, after: Outcome) -> bool:
    """Whether it is right that rows or keys go under the edit."""
    edit = fix.edits[0]
    if (edit.discards and goal.has_bad_data) or goal.cause.has_surplus_for(edit):
        return True
    # A condition that decided nothing now decides, or one that raised on None is false.
    if fix.revives or edit.kind == "none-guard":
        return True
    if edit.kind == "unused":  # the code itself says what was meant
        return True
    # A condition or an order that was the wrong way round now lets other records through.
    if edit.kind in _REVERSING and effects.replaces_rows(before, after):
        return True
    # The same records are merged, under keys that are put right.
    is_rekeyed = edit.kind in ("constant", "conversion") and goal.cause.is_undone_by(edit)
    if is_rekeyed and before.merged not in (None, before.judged) and not after.lost_since(before):
        return True
    is_respelt = fix.is_prescribed and goal.finding.kind == "missing-output"
    if is_respelt and after.judged >= before.judged:
        return True
    # A later filter may rightly drop a record once its value is corrected.
    return edit.kind == "operator" and fix.is_confined and after.judged == before.judged


def _is_bound(edit: Edit) -> bool:
    """Whether it only lets the bound of a comparison through."""
    return edit.kind == "comparison" and edit.after.replace("=", "") == edit.before.replace("=", "")
