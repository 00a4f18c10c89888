"""The last phase of a diagnosis: repairs, and what they say about operations and blame."""

import contextlib
import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass, field

from ...analyzer.errors import ChildError
from ...analyzer.findings import Answer, Question, Repair
from ...analyzer.search.budget import Budget
from ...analyzer.verdict import Evidence
from ...runner.process.sandbox import Stopped
from ..diagnosis.inquiry import Inquiry
from ..safety import describe
from .apply import Patch, keep_patch
from .belief import Belief, Objection, believe
from .candidates import Candidate, joined
from .differences import disagreement
from .goal import RepairGoal, goals
from .outcome import Outcome
from .reproducer import write_reproducers
from .reruns import Reruns
from .revealing import reveal
from .search import RepairSearch, SearchResult
from .suspects import suspect_edited, suspect_unused
from .verify import Verification, Verifier

SEARCHED = 6  # findings
VERIFIED = 3  # candidates of a finding that get a run on the whole input, until one holds
ANSWERS = 3  # to a question
KEY_ALONE = (
    "No repair was looked for, as --wrong only names the output. "
    "Say what is wrong with its value, or use --expected."
)
NO_CAUSE = (
    "No repair was looked for, as no cause stands out and almost any edit would pass --wrong. "
    "--test or --expected can tell edits apart."
)
_UNRUN = Verification(False, "it passed the trials, and the repaired script was not run")


@dataclass
class _Attempt:
    """The search for one finding's repair, and the edit that is recommended."""

    goal: RepairGoal
    result: SearchResult = field(default_factory=SearchResult)
    belief: Belief[Candidate] = field(default_factory=Belief)
    best: tuple[Candidate, Verification] | None = None


def repair(inquiry: Inquiry) -> None:
    if not (every := goals(inquiry)):
        return
    wanted = frozenset().union(*(goal.keys for goal in every))
    best = None
    with contextlib.closing(Reruns(inquiry, wanted)) as reruns:
        if inquiry.options.mutation and not inquiry.budget.interrupted:
            best = _Repairer(inquiry, reruns).run(every[:SEARCHED])
        if inquiry.options.reproducer:
            write_reproducers(inquiry, reruns, every, best.edits if best else None)


class _Repairer:
    def __init__(self, inquiry: Inquiry, reruns: Reruns) -> None:
        self._inquiry, self._reruns, self._program = inquiry, reruns, inquiry.program
        self._verifier = Verifier(inquiry, reruns)
        self._budget = Budget(inquiry.allowance / 2)

    def run(self, every: list[RepairGoal]) -> Candidate | None:
        """Returns the edits that pass on the whole input, if any do."""
        if not all(map(_why_no_search, every)):
            self._inquiry.so_far(self._inquiry.report)
            self._reruns.start()  # its imports overlap the search
        done: list[_Attempt] = []
        for goal in every:
            if why := _why_no_search(goal):
                goal.finding.notes.append(why)
                suspect_unused(goal)
                continue
            attempt = _Attempt(goal)
            with self._budget.attempt():
                if not self._budget.interrupted and not self._share(attempt, done):
                    self._search(attempt)
                    self._recommend(attempt)
            done.append(attempt)
            self._conclude(attempt)
        found = [each.best for each in done if each.best]
        with self._budget.attempt():
            if found[1:] and self._inquiry.options.rerun and not any(v.clean for _, v in found):
                found = self._combine([each for each in done if each.best]) + found
        if not found or not self._inquiry.options.rerun:
            return None
        candidate, verification = next((each for each in found if each[1].clean), found[0])
        files = self._program.encoded(candidate.edits)
        keep_patch(
            self._inquiry.run.folder, Patch(files, verification.verified, verification.effect)
        )
        return candidate if verification.clean else None

    def _share(self, attempt: _Attempt, earlier: list[_Attempt]) -> bool:
        """Returns whether an earlier finding's repair also fixes this one."""
        for other in earlier:
            if other.best and other.best[1].clean:
                with self._inquiry.timed("verification"):
                    verification = self._verifier.verify(other.best[0].edits, [attempt.goal])
                if verification.clean:
                    attempt.best = other.best[0], verification
                    self._unite(other.goal, attempt.goal)
                    return True
        return False

    def _unite(self, earlier: RepairGoal, later: RepairGoal) -> None:
        """If one edit gives every expected row, the absent ones are no finding of their own."""
        finding, report = later.finding, self._inquiry.report
        if later.is_absent_row and not later.oracles.missing:
            report.findings = [each for each in report.findings if each is not finding]
            more = f" ({finding.count:,} outputs in all)" * (finding.count > 1)
            earlier.finding.notes.append(f"The repair also fixes this: {finding.summary}{more}.")
        else:
            finding.notes.append("The same edit repairs an earlier finding.")

    def _search(self, attempt: _Attempt) -> None:
        with self._inquiry.timed("repairs"):
            attempt.result = RepairSearch(attempt.goal, self._reruns, self._budget).run()

    def _recommend(self, attempt: _Attempt) -> None:
        """Takes the edit that is believed, unless its run on the whole input refutes it."""
        result = attempt.result
        for _ in range(VERIFIED):
            attempt.belief = believe(result.fixes, result.met_rivals)
            if not attempt.belief.recommended:
                return
            candidate = attempt.belief.recommended[0]
            if self._budget.interrupted or not self._inquiry.options.rerun:
                attempt.best = candidate, _UNRUN
                return
            with self._inquiry.timed("verification"):
                verification = self._verifier.verify(candidate.edits, [attempt.goal])
            if not verification.refuted:
                attempt.best = candidate, verification
                seconds = self._inquiry.report.seconds  # the verifier took over the search's run
                seconds.repairs -= candidate.whole_seconds
                seconds.verification += candidate.whole_seconds
                return
            candidate.objections.add(Objection.REFUTED)
        attempt.belief = Belief(reason=f"the likeliest edit that passes {Objection.REFUTED.value}")

    def _conclude(self, attempt: _Attempt) -> None:
        goal, result, finding = attempt.goal, attempt.result, attempt.goal.finding
        best = attempt.best[0] if attempt.best else None
        if finding.kind != "hazard":
            suspect_edited(goal, result, best)
        if not (attempt.best and best):
            finding.notes.append(self._why_none(attempt))
            # Any edit passes that does not read a bad value, and none of those is an answer.
            rivals = (e for e in attempt.belief.disagreeing if e.discards or goal.blame != "data")
            with self._inquiry.timed("repairs"):
                finding.question = self._question(goal, list(rivals)[:ANSWERS])
            return
        finding.repairs = [self._repair(*attempt.best)]
        if goal.case and not best.discards:
            self._inquiry.observe(finding, Evidence.SMALL_FIX)
        elif goal.case and best.leaves_out is not None:
            self._inquiry.observe(finding, Evidence.ONLY_FILTERS_FIX)
        if attempt.best[1].clean and not best.discards and len(best.edits) == 1:
            with self._inquiry.timed("inputs"), self._budget.attempt():
                reveal(goal, best.edits[0], self._budget)

    def _question(self, goal: RepairGoal, rivals: Sequence[Candidate]) -> Question | None:
        """Asks about an output that the rivals, each run on the whole input, make different."""
        ran = {each: outcome for each in rivals if (outcome := self._on_whole_input(goal, each))}
        # A record that crashed has an output only under an edit.
        keys = goal.keys or frozenset().union(*(each.mended for each in ran))
        if not (ran and (found := disagreement(self._reruns.original, [*ran.values()], keys))):
            return None
        output, values = found
        answers: dict[str, Answer] = {}
        for candidate, value in zip(ran, values, strict=True):
            answers.setdefault(value, Answer(value, self._program.diff(candidate.edits)))
        return Question(output, list(answers.values()))

    def _on_whole_input(self, goal: RepairGoal, fix: Candidate) -> Outcome | None:
        """Returns None if it cannot be run there, or does not pass there."""
        if fix.is_whole and not goal.feeds_on_driver:
            return fix.outcome
        if self._budget.spent or not (goal.is_local and self._inquiry.options.rerun):
            return None
        try:
            ran = self._reruns.whole(fix.edits)
        except Stopped:
            return None
        except ChildError as error:
            goal.note_error(error)
            return None
        is_better = ran.outcome.wrong < self._reruns.original.wrong
        return ran.outcome if ran.judged and not ran.status and is_better else None

    def _repair(self, candidate: Candidate, verification: Verification) -> Repair:
        return Repair(
            self._program.diff(candidate.edits), verification.verified, verification.effect
        )

    def _combine(self, attempts: list[_Attempt]) -> list[tuple[Candidate, Verification]]:
        """Verifies the findings' repairs together, as independent faults pass only then."""
        together: Candidate | None = Candidate((), 0)
        for each in attempts:
            together = together and each.best and joined(together, each.best[0])
        if not together or any(
            each.best and each.best[0].edits == together.edits for each in attempts
        ):
            return []
        with self._inquiry.timed("verification"):
            verification = self._verifier.verify(together.edits, [each.goal for each in attempts])
        if not verification.clean:
            return []
        said = dataclasses.replace(
            verification, effect=f"with every finding's repair, {verification.effect}"
        )
        for repairs in (each.goal.finding.repairs for each in attempts):
            repairs[0].effect += "; together with the other findings' repairs, nothing fails"
            repairs.insert(1, self._repair(together, said))
        return [(together, said)]

    def _why_none(self, attempt: _Attempt) -> str:
        goal, result = attempt.goal, attempt.result
        if attempt.belief.reason:
            return f"No repair is offered: {attempt.belief.reason}."
        if goal.errors:
            return (
                f"An error in bigdebug kept {goal.errors:,} of {result.tried:,} edits from being "
                "tried, so there may be a repair."
            )
        if result.blocked:
            return f"No repair was found: {describe(result.blocked)}, which no edit may do."
        if not result.finished or self._budget.interrupted:
            return f"No repair was found among {result.tried:,} edits before {self._budget.reason}."
        if not result.tried:
            return "No repair was found, as there is no small edit to try."
        return f"No repair was found among {result.tried:,} small edits."


def _why_no_search(goal: RepairGoal) -> str:
    """Says why no edit could be believed, if that is known before any is tried."""
    if goal.finding.kind != "wrong-output" or goal.tests:
        return ""
    if goal.oracles.checks and goal.inquiry.only_names(goal.finding):
        return KEY_ALONE  # an edit would pass only if the row or its key went
    is_hopeless = goal.is_labelled and not (goal.finding.is_certain or goal.has_bad_data)
    return NO_CAUSE * is_hopeless
