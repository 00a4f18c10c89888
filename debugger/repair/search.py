"""Finds the cheapest edits that fix a finding.

A candidate's cost starts as how unlikely its edit is, and grows by the penalties that trials show.
Whichever is cheapest so far gets its next trial, so the search ends as soon as nothing untried
could beat the best. A delay puts a trial off without counting against the candidate.
"""

import functools
import heapq
import itertools
import math
import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace

from ...analyzer.oracles.checks import Labelled
from ...analyzer.search.budget import Budget
from ...rewriter.edits.edit import Edit
from ...rewriter.edits.smells import TIDIEST
from ...rewriter.sites import Site
from ...runner.effects.guard import Blocked
from . import penalties
from .candidates import Candidate, Proposer
from .goal import RepairGoal, Test
from .outcome import Outcome
from .reruns import Reruns
from .solving import solved
from .trials import Trials

MAX_COST = 9.0  # an edit that costs more is no repair
MAX_SWEEPING_COST = (
    6.5  # nor is one that costs more than this, and changes most outputs to fix a few
)
CONVINCING = 4.5  # a fix that costs no more shows the fault to be in the code
MAX_PRIOR_COST = 6.5  # and one that costs more before any trial is not tried
REACH = 3.5  # nor is one that much rarer than a fix
SLACK = 0.3  # how far past the best the search looks, for alternatives
BLIND_SLACK = 0.8  # the same, where no output passes and so less tells one fix from another
PARTIAL = 3.0  # for leaving some of the finding's own failures
RERUN_DELAY = 0.7
DOUBT_DELAY = 2.0
REFUTED_DELAY = 4.5
SOLVED = 1.7  # on a number that is worked out from the expected value
CLOSER = 0.9  # what is left of the distance, for an edit to have helped
STRAYS = 0.2  # more of the keys unknown to ground truth, which a fix would not give
SITE_DISCOUNT = 1.5  # off the other edits of a site where one helped
MOST_TRIED = 700  # edits; counts end a search the same way however busy the machine is
MOST_WIDE = 120  # trials on many inputs
PROMPT_ON_SPARK = 24  # edits that each take a Spark job; later ones wait for those that promise
SPARK_DELAY = 3.0
MOST_RERUNS = 30


@dataclass
class SearchResult:
    fixes: list[Candidate] = field(default_factory=list)  # best first
    improvements: list[Candidate] = field(default_factory=list)  # edits that help, and fix nothing
    tried: int = 0
    finished: bool = True
    blocked: Blocked | None = None


class RepairSearch:
    def __init__(self, goal: RepairGoal, reruns: Reruns, budget: Budget) -> None:
        self._goal, self._reruns, self._budget = goal, reruns, budget
        self._queue: list[tuple[float, int, Callable[[], None]]] = []
        self._order = itertools.count()
        self._started: dict[tuple[Edit, ...], float] = {}  # with what each cost then
        self._behaviours: set[object] = set()
        self._forced: dict[Edit, list[Outcome]] = {}
        self._solved: set[tuple[str, int]] = set()
        self._favoured: set[Site] = set()
        self._proposer = Proposer(goal)
        # A label is too weak a judge to bear out any but a likely edit.
        is_labelled = any(isinstance(check, Labelled) for check in goal.oracles.checks)
        self._bound = CONVINCING if is_labelled and not goal.oracles.expected else MAX_COST
        self._prior_bound = MAX_PRIOR_COST
        self._is_exact = False  # some fix gives every expected row
        self._reran = self._widened = 0
        self._result = SearchResult()

    def run(self) -> SearchResult:
        result = self._result
        for cost, source in self._proposer.sources():
            self._later(cost + 1 - TIDIEST, self._open, source)
        try:
            with self._budget.attempt():
                while self._has_more():
                    self._budget.check()
                    heapq.heappop(self._queue)[2]()
        finally:
            if "_trials" in vars(self):
                self._trials.close()
                result.blocked = self._trials.blocked
        result.finished = not self._has_more()
        result.fixes.sort(key=lambda each: each.cost)
        result.improvements.sort(key=lambda each: each.cost)
        return result

    @functools.cached_property
    def _trials(self) -> Trials:
        return Trials(self._goal)

    def _has_more(self) -> bool:
        return bool(self._queue) and self._queue[0][0] <= self._bound

    def _later(self, priority: float, step: Callable[..., None], *arguments: object) -> None:
        later: Callable[[], None] = functools.partial(step, *arguments)
        heapq.heappush(self._queue, (priority, next(self._order), later))

    def _open(self, source: Callable[[], Iterable[Candidate]]) -> None:
        self._draw(iter(source()))

    def _draw(self, candidates: Iterator[Candidate]) -> None:
        if (candidate := next(candidates, None)) and candidate.floor <= self._prior_bound:
            self._later(candidate.cost, self._begin, candidate)
            self._later(candidate.floor, self._draw, candidates)

    def _begin(self, candidate: Candidate) -> None:
        is_late = self._result.tried >= MOST_TRIED and not candidate.is_aimed
        if candidate.edits in self._started or candidate.cost > self._prior_bound or is_late:
            return
        self._started[candidate.edits] = candidate.cost
        goal = self._goal
        if not (goal.dataflow and not goal.tests and self._trials.can_try(candidate)):
            self._later(candidate.cost + RERUN_DELAY, self._rerun, candidate)
        elif not goal.is_local and self._result.tried >= PROMPT_ON_SPARK:
            self._later(min(candidate.cost + SPARK_DELAY, MAX_COST), self._screen, candidate)
        else:
            self._screen(candidate)

    def _try(self, candidate: Candidate, test: Test) -> tuple[Outcome, Outcome] | None:
        """Returns the outcomes without and with the edit, unless it fails or adds crashes."""
        before, outcomes = self._trials.unedited(test), self._trials.edited(candidate, [test])
        return (
            (before, outcomes[0]) if outcomes and not _crashes_more(before, outcomes[0]) else None
        )

    def _screen(self, candidate: Candidate) -> None:
        goal = self._goal
        self._result.tried += 1
        if goal.smoke and not self._try(candidate, goal.smoke):
            return
        if not (tried := self._try(candidate, goal.own or goal.first)):
            return
        before, after = tried
        behaviour = after.behaviour
        is_idle = behaviour == before.behaviour
        if goal.own:
            self._solve(candidate, before, after)
            self._later(candidate.cost + _doubt(before, after), self._on_many, candidate)
        elif goal.general and after.wrong < before.wrong:
            self._on_failing_sets(candidate)
        elif goal.fair:
            # With no right output to go by, a few records may pass only by luck.
            if goal.finding.kind != "crash" and not (is_idle or goal.inquiry.judgement.passing):
                candidate.cost += penalties.UNFIXED
                self._later(candidate.cost + DOUBT_DELAY, self._on_many, candidate)
        elif not (goal.general and is_idle):
            is_doubtful = goal.general or is_idle or behaviour in self._behaviours
            delay = DOUBT_DELAY * is_doubtful + DOUBT_DELAY * (after.gap > 1.1 * before.gap + 1)
            delay += DOUBT_DELAY * (after.strays > before.strays + STRAYS)
            self._behaviours.add(behaviour)
            self._later(candidate.cost + delay, self._on_many, candidate)

    def _on_failing_sets(self, candidate: Candidate) -> None:
        goal, trials = self._goal, self._trials
        passing = [trials.unedited(test) for test in goal.passing]
        trials.unedited(goal.wide)
        if not (after := trials.edited(candidate, goal.failing)):
            return
        before = [trials.unedited(test) for test in goal.failing]
        if candidate.is_exchange and all(map(penalties.is_mirrored, before, after)):
            candidate.cost -= penalties.MIRRORED
            candidate.is_mirrored = True
        elif candidate.leaves_out is None:
            usual = [] if candidate.discards else passing  # a default is not meant to look usual
            candidate.cost += penalties.on_failing_sets(goal, after, usual)
        self._later(candidate.cost, self._on_passing_sets, candidate, after)

    def _on_passing_sets(self, candidate: Candidate, on_failing: list[Outcome]) -> None:
        goal, trials = self._goal, self._trials
        if goal.passing and candidate.leaves_out is None and not candidate.is_mirrored:
            if not (after := trials.edited(candidate, goal.passing)):
                return
            before = [trials.unedited(test) for test in (*goal.failing, *goal.passing)]
            candidate.cost += penalties.on_small_sets(goal, before, on_failing + after)
        self._later(candidate.cost, self._on_many, candidate)

    def _on_many(self, candidate: Candidate) -> None:
        goal = self._goal
        self._widened += 1
        is_late = self._widened > MOST_WIDE and not candidate.is_aimed
        if is_late or not (tried := self._try(candidate, goal.wide)):
            return
        before, after = tried
        self._solve(candidate, before, after)
        if (
            after.wrong < before.wrong
            and not goal.oracles.expected
            and candidate.leaves_out is None
        ):
            forcings = goal.inquiry.program.forcings(candidate.edits[0])
            if self._any_gives([*forcings, *self._bypasses], after):
                candidate.cost += penalties.DISABLED
            elif self._any_gives(forcings, before):
                candidate.cost -= penalties.REVIVED
        if self._weigh(candidate, before, after, goal.wide.whole):
            return
        # A trace lacks the records that the fault dropped, and a replay keeps the driver's values.
        is_partial = not goal.wide.whole and not goal.fair and after.lost_since(before) <= 0
        keeps_passing = (
            not penalties.changed(before, after) and after.fingerprint != before.fingerprint
        )
        if (is_partial or goal.feeds_on_driver) and keeps_passing:
            delay = RERUN_DELAY + min(after.gap / (before.gap or 1), 2) ** 2
            self._later(candidate.cost + delay, self._rerun, candidate)

    def _solve(self, candidate: Candidate, before: Outcome, after: Outcome) -> None:
        """Queues the constants that would give the expected value, from the effect of this one."""
        edit, *others = candidate.edits
        place = edit.file, edit.splices[0].start
        if others or place in self._solved or after.routing != before.routing:
            return
        if before.miss and after.miss and (edits := solved(edit, before.miss, after.miss)):
            self._solved.add(place)
            for rank, each in enumerate(edits):
                cost = self._started[candidate.edits] + SOLVED + 0.1 * rank
                self._later(cost, self._begin, Candidate((each,), cost))

    @functools.cached_property
    def _bypasses(self) -> list[Edit]:
        """The edit under which the branch that raised is never taken, to compare others with."""
        raiser, program = self._goal.raiser, self._goal.inquiry.program
        return [edit] if raiser and (edit := program.bypass(raiser)) else []

    def _any_gives(self, forcings: list[Edit], outcome: Outcome) -> bool:
        """Returns whether forcing a condition to one of these constants gives that outcome."""
        goal = self._goal
        for edit in forcings:
            if edit not in self._forced and self._trials.can_try(forced := Candidate((edit,), 0)):
                self._forced[edit] = self._trials.edited(forced, [goal.wide]) or []
            if any(each.behaviour == outcome.behaviour for each in self._forced.get(edit, ())):
                return True
        return False

    def _rerun(self, candidate: Candidate) -> None:
        if self._reran < MOST_RERUNS and self._goal.inquiry.options.rerun:
            self._reran += 1
            self._result.tried += 1
            started = time.perf_counter()
            if compared := self._reruns.compare(self._goal, candidate.edits):
                before, after, is_whole = compared
                candidate.whole_seconds = is_whole * (time.perf_counter() - started)
                if not _crashes_more(before, after):
                    self._weigh(candidate, before, after, is_whole)

    def _weigh(self, candidate: Candidate, before: Outcome, after: Outcome, whole: bool) -> bool:
        """Returns whether nothing fails any more."""
        goal, result = self._goal, self._result
        if not after.judged and candidate.leaves_out is None:
            return False
        left = after.wrong / max(before.wrong, 1)
        is_fixed = (goal.others_share or not whole) and self._fixes_its_own(before, after)
        is_near = whole and penalties.is_nearly_right(before, after)
        if left and not (is_fixed or is_near):
            progress = after.distance / before.distance if before.distance > 0 else 1
            if progress < CLOSER and not (candidate.discards or penalties.changed(before, after)):
                result.improvements.append(
                    Candidate(candidate.edits, candidate.cost + 4 * progress)
                )
                self._favour(candidate.edits[0].site)
            return False
        own = max(0.0, left - goal.others_share) / (1 - goal.others_share or 1)
        is_partial = not is_near and (own or (left and goal.oracles.expected))
        cost = candidate.cost + (PARTIAL * (1 + own) if is_partial else bool(left))
        if whole and goal.oracles.expected and not after.wrong:  # nothing can do better
            # Another edit may do as well, and then the fault may be there.
            self._bound = min(self._bound, candidate.cost + SLACK if goal.is_quick else -math.inf)
            cost = min(cost, MAX_COST)
            if not self._is_exact:
                result.improvements += result.fixes
                result.fixes, self._is_exact = [], True
        elif self._is_exact:
            return False
        elif candidate.leaves_out is None:
            cost += penalties.on_many(goal, before, after)
            cost += penalties.of_disguise(candidate.edits[0], before, after)
        else:
            cost += penalties.of_filter(before, after)
        is_sweeping = penalties.is_sweeping(before, after) and not candidate.discards
        if cost <= (MAX_SWEEPING_COST if is_sweeping else MAX_COST):
            self._accept(replace(candidate, cost=cost, is_partial=bool(is_partial)))
        return not after.wrong

    def _accept(self, fix: Candidate) -> None:
        goal = self._goal
        self._result.fixes.append(fix)
        is_blind = goal.finding.kind == "wrong-output" and not goal.inquiry.judgement.passing
        self._bound = min(self._bound, fix.cost + (BLIND_SLACK if is_blind else SLACK))
        if not fix.is_partial:
            self._prior_bound = min(self._prior_bound, self._started[fix.edits] + REACH)

    def _fixes_its_own(self, before: Outcome, after: Outcome) -> bool:
        """Returns whether what still fails may have another cause."""
        goal = self._goal
        if after.wrong >= before.wrong or after.lacking > before.lacking:
            return False
        if goal.oracles.expected:
            is_nearer = after.rows - before.rows or not after.lacking
            if penalties.changed(before, after) or not is_nearer:
                return False
        return not any(seen.fails for seen in after.sample if seen.key in goal.examined)

    def _favour(self, site: Site) -> None:
        """Brings forward the other edits of a site where one helped."""
        if site not in self._favoured:
            self._favoured.add(site)
            for candidate in self._proposer.of_site(site):
                self._later(candidate.cost - SITE_DISCOUNT, self._begin, candidate)


def _doubt(before: Outcome, after: Outcome) -> float:
    """Returns a delay. An edit that leaves an output wrong must send it other records."""
    if after.strays > before.strays + STRAYS:
        return REFUTED_DELAY
    if not after.wrong:
        return DOUBT_DELAY / 2 * (not after.judged and before.miss is not None)
    if after.routing != before.routing:
        return DOUBT_DELAY / 2
    if after.sample != before.sample:
        return DOUBT_DELAY if after.gap < 3 * before.gap else REFUTED_DELAY
    return DOUBT_DELAY * 0.75


def _crashes_more(before: Outcome, after: Outcome) -> bool:
    return bool(after.crashes - before.crashes)
