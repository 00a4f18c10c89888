"""The last phase of a diagnosis: repairs, and what they say about operations and blame."""

import contextlib
import dataclasses
from dataclasses import dataclass, field

from ...analyzer.findings import Repair
from ...analyzer.oracles.checks import Labelled
from ...analyzer.search.budget import Budget
from ...analyzer.verdict import Evidence
from ..diagnosis.inquiry import Inquiry
from ..safety import describe
from .apply import Patch, keep_patch
from .candidates import Candidate, joined
from .goal import RepairGoal, goals
from .reproducer import write_reproducers
from .reruns import Reruns
from .revealing import reveal
from .search import CONVINCING, RepairSearch, SearchResult
from .suspects import suspect_edited
from .verify import Verification, Verifier

SEARCHED = 6  # findings
VERIFIED = 3  # candidates of a finding that get a run on the whole input, until one holds
LISTED = 3
DOUBTFUL = "The repair is an unusual edit, or it changes much else. It may only suit the test."
UNJUDGED = "A repair must make --wrong false: say what is wrong with the value, or use --expected."


@dataclass
class _Attempt:
    """The search for one finding's repair, and its best verified result."""

    goal: RepairGoal
    result: SearchResult = field(default_factory=SearchResult)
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
        self._budget = Budget(inquiry.options.budget / 2)

    def run(self, every: list[RepairGoal]) -> Candidate | None:
        """Returns the edits that pass on the whole input, if any do."""
        self._reruns.start()  # its imports overlap the search
        done: list[_Attempt] = []
        for goal in every:
            attempt = _Attempt(goal)
            with self._budget.attempt():
                if not self._budget.interrupted and not self._share(attempt, done):
                    self._search(attempt)
                    self._verify(attempt)
            done.append(attempt)
            self._conclude(attempt)
        found = [each.best for each in done if each.best]
        with self._budget.attempt():
            if len(found) > 1 and not any(verification.clean for _, verification in found):
                found = self._combine([each for each in done if each.best]) + found
        if not found:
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

    def _verify(self, attempt: _Attempt) -> None:
        fixes = attempt.result.fixes
        for candidate in fixes[:VERIFIED]:
            if self._budget.interrupted or not self._inquiry.options.rerun:
                return
            with self._inquiry.timed("verification"):
                verification = self._verifier.verify(candidate.edits, [attempt.goal])
            fixes.remove(candidate)
            if not verification.refuted:
                attempt.best = candidate, verification
                seconds = self._inquiry.report.seconds  # the verifier took over the search's run
                seconds.repairs -= candidate.whole_seconds
                seconds.verification += candidate.whole_seconds
                return
            attempt.result.improvements.append(candidate)

    def _conclude(self, attempt: _Attempt) -> None:
        finding, result = attempt.goal.finding, attempt.result
        unrun = Verification(False, "it passed the trials, and the repaired script was not run")
        others = ((each, unrun) for each in result.fixes if not each.is_partial)
        ranked = [*filter(None, [attempt.best]), *others]
        by_diff: dict[str, Repair] = {}  # two edits can come to the same text
        for repair in (self._repair(*each) for each in ranked):
            by_diff.setdefault(repair.diff, repair)
        finding.repairs = list(by_diff.values())[:LISTED]
        fixes = [candidate for candidate, _ in ranked]
        if finding.kind != "hazard":
            is_shown = bool(fixes) and _is_convincing(attempt.goal, fixes[0])
            suspect_edited(attempt.goal, fixes, result.improvements, is_shown)
        if fixes and attempt.goal.case and (attempt.best or not self._inquiry.options.rerun):
            _observe_fixes(attempt.goal, fixes)
        if attempt.best and attempt.best[1].clean and not (best := attempt.best[0]).discards:
            with self._inquiry.timed("inputs"), self._budget.attempt():
                if len(best.edits) == 1:
                    reveal(attempt.goal, best.edits[0], self._budget)
        if not ranked:
            finding.notes.append(self._why_none(attempt.goal, result))
            if any(isinstance(check, Labelled) for check in attempt.goal.oracles.checks):
                finding.notes.append(UNJUDGED)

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

    def _why_none(self, goal: RepairGoal, result: SearchResult) -> str:
        if goal.errors:
            return (
                f"An error in bigdebug kept {goal.errors:,} of {result.tried:,} edits from being "
                "tried, so there may be a repair."
            )
        if result.blocked:
            return f"No repair was found: {describe(result.blocked)}, which no edit may do."
        if not result.finished or self._budget.interrupted:
            return f"No repair was found among {result.tried:,} edits before {self._budget.reason}."
        return f"No repair was found among {result.tried:,} small edits."


def _is_convincing(goal: RepairGoal, fix: Candidate) -> bool:
    return not fix.discards and (fix.cost <= CONVINCING or goal.oracles.expected is not None)


def _observe_fixes(goal: RepairGoal, fixes: list[Candidate]) -> None:
    """Records what kind of edit removes the failure, as evidence for the verdict."""
    finding, best = goal.finding, fixes[0]
    if _is_convincing(goal, best):
        goal.inquiry.observe(finding, Evidence.SMALL_FIX)
    elif not best.discards:
        goal.inquiry.observe(finding, Evidence.DOUBTFUL_FIX)
        finding.notes.append(DOUBTFUL)
    elif best.leaves_out is not None and all(each.discards for each in fixes):
        goal.inquiry.observe(finding, Evidence.ONLY_FILTERS_FIX)
