"""Finds the edits that pass a finding's oracles, the likeliest first.

A candidate's cost says how rare the mistake is that it would correct. Whichever is cheapest gets
its next trial, and a delay puts off one that promises little. The search goes on past an edit that
can be believed, until its rivals have been tried too.
"""

import dataclasses
import functools
import heapq
import itertools
import math
import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field

from ...analyzer.search.budget import Budget
from ...rewriter.edits.edit import Edit
from ...rewriter.edits.smells import TIDIEST
from ...rewriter.sites import Site
from ...runner.effects.guard import Blocked
from . import effects
from .assessment import assess
from .belief import RIVALRY, VACUOUS, Objection, Support, is_credible, ranked
from .candidates import NOT_RUN, Candidate, Proposer
from .goal import RepairGoal, Test
from .outcome import Outcome
from .reruns import Reruns
from .solving import solved
from .trials import Trials

MAX_COST = 6.5  # an edit that costs more is not tried
HORIZON = 9.0  # nor is a trial that is put off beyond this
REACH = 3.0  # how far the search looks past an edit that passes and cannot be believed
SLACK = 0.3  # and past one that gives the expected rows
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
    fixes: list[Candidate] = field(default_factory=list)  # the edits that pass
    improvements: list[Candidate] = field(default_factory=list)  # edits that help, and fix nothing
    tried: int = 0
    finished: bool = True
    met_rivals: bool = True  # no edit about as likely as the best went untried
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
        self._bound, self._max_cost = HORIZON, MAX_COST
        self._skipped: list[Candidate] = []  # for want of trials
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
        result.met_rivals = result.finished and all(map(self._is_outranked, self._skipped))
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
        if (candidate := next(candidates, None)) and candidate.floor <= self._max_cost:
            self._later(self._priority(candidate), self._begin, candidate)
            self._later(candidate.floor, self._draw, candidates)

    def _priority(self, candidate: Candidate) -> float:
        """An edit that undoes the cause is tried first, and one with an objection late."""
        if self._goal.cause.is_undone_by(candidate.edits[0]):
            return min(candidate.cost, 1)
        return candidate.cost + DOUBT_DELAY * bool(candidate.objections)

    def _is_outranked(self, candidate: Candidate) -> bool:
        """Returns whether it can be neither the repair nor a rival, however its trials end."""
        best = next(filter(is_credible, ranked(self._result.fixes)), None)
        if not best or self._goal.oracles.expected:
            return False
        undoes = candidate.is_prescribed or self._goal.cause.is_undone_by(candidate.edits[0])
        if undoes != (best.support == Support.UNDOES_CAUSE):
            return not undoes
        return candidate.rarity >= best.rarity + RIVALRY or bool(candidate.objections)

    def _begin(self, candidate: Candidate) -> None:
        if candidate.edits in self._started or candidate.cost > self._max_cost:
            return
        if self._result.tried >= MOST_TRIED and not candidate.is_aimed:
            self._skipped.append(candidate)
            return
        self._started[candidate.edits] = candidate.cost
        goal = self._goal
        if not (goal.dataflow and not goal.tests and self._trials.can_try(candidate)):
            self._later(self._priority(candidate) + RERUN_DELAY, self._rerun, candidate)
        elif not goal.is_local and self._result.tried >= PROMPT_ON_SPARK:
            self._later(
                min(self._priority(candidate) + SPARK_DELAY, HORIZON), self._screen, candidate
            )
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
        if self._is_outranked(candidate):
            return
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
            candidate.mended = frozenset(each.key for each in after.sample)
            self._on_small_sets(candidate)
        elif goal.fair:
            # With no right output to go by, a few records may pass only by luck.
            is_idle &= candidate.edits[0].kind != "direction"  # a top ten of three is all of them
            if goal.finding.kind != "crash" and not (is_idle or goal.inquiry.judgement.passing):
                self._later(candidate.cost + REFUTED_DELAY, self._on_many, candidate)
        elif not (goal.general and is_idle) or goal.cause.is_at(candidate.edits[0]):
            is_doubtful = goal.general or is_idle or behaviour in self._behaviours
            delay = DOUBT_DELAY * is_doubtful + DOUBT_DELAY * (after.gap > 1.1 * before.gap + 1)
            delay += DOUBT_DELAY * (after.strays > before.strays + STRAYS)
            self._behaviours.add(behaviour)
            self._later(candidate.cost + delay, self._on_many, candidate)

    def _on_small_sets(self, candidate: Candidate) -> None:
        goal, trials = self._goal, self._trials
        is_filter = candidate.leaves_out is not None
        tests = goal.failing if is_filter else goal.failing + goal.passing
        before = [trials.unedited(test) for test in tests]
        trials.unedited(goal.wide)
        if not (after := trials.edited(candidate, tests)):
            return
        pairs, failing = list(zip(before, after, strict=True)), len(goal.failing)
        if goal.fair and any(each.wrong for each in after[:failing]):
            candidate.objections.add(Objection.PARTIAL)
        candidate.keeps_records = is_filter or None
        if passing := pairs[failing:]:
            candidate.keeps_records = effects.keeps_records(passing, goal.finding.kind == "crash")
            candidate.oddity = effects.oddity(after[:failing], after[failing:])
        if not (is_filter or candidate.discards):
            candidate.objections.update(effects.on_small_sets(before, after))
        self._later(self._priority(candidate), self._on_many, candidate)

    def _on_many(self, candidate: Candidate) -> None:
        goal = self._goal
        if self._is_outranked(candidate):
            return
        self._widened += 1
        if self._widened > MOST_WIDE and not candidate.is_aimed:
            self._skipped.append(candidate)
            return
        if not (tried := self._try(candidate, goal.wide)):
            return
        before, after = tried
        self._solve(candidate, before, after)
        is_filter = candidate.leaves_out is not None
        if after.wrong < before.wrong and not goal.oracles.expected and not is_filter:
            forcings = goal.inquiry.program.forcings(candidate.edits[0])
            if self._any_gives([*forcings, *self._bypasses], after):
                candidate.objections.add(Objection.DODGES)
            else:
                candidate.revives = self._any_gives(forcings, before)
        if self._weigh(candidate, before, after, goal.wide.whole):
            return
        # A trace lacks the records that the fault dropped, and a replay keeps the driver's values.
        is_partial = not goal.wide.whole and not goal.fair and after.lost_since(before) <= 0
        keeps_passing = (
            not effects.changed(before, after) and after.fingerprint != before.fingerprint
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
        if self._is_outranked(candidate) or not self._goal.inquiry.options.rerun:
            return
        if self._reran >= MOST_RERUNS:
            self._skipped.append(candidate)
        else:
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
        is_near = whole and effects.is_nearly_right(before, after)
        if left and not (is_fixed or is_near):
            progress = after.distance / before.distance if before.distance > 0 else 1
            if progress < CLOSER and not (candidate.discards or effects.changed(before, after)):
                result.improvements.append(
                    Candidate(candidate.edits, candidate.cost + 4 * progress)
                )
                self._favour(candidate.edits[0].site)
            return False
        is_exact = bool(whole and goal.oracles.expected and not after.wrong)
        if is_exact or not self._is_exact:
            is_shared = not goal.oracles.expected and left <= goal.others_share
            if left and not (is_near or is_shared):
                candidate.objections.add(Objection.PARTIAL)
            fix = dataclasses.replace(candidate, objections=set(candidate.objections))
            fix.outcome, fix.is_whole, fix.gives_expected = after, whole, is_exact or is_near
            assess(goal, fix, before, after)
            self._accept(fix, is_exact)
        return not after.wrong

    def _accept(self, fix: Candidate, is_exact: bool) -> None:
        goal, result = self._goal, self._result
        if is_exact and is_credible(fix):  # nothing can do better
            # Another edit may do as well, and then the fault may be there.
            self._bound = min(self._bound, fix.cost + SLACK if goal.is_quick else -math.inf)
            if not self._is_exact:
                result.improvements += (e for e in result.fixes if not e.objections & VACUOUS)
                result.fixes, self._is_exact = [], True
        elif is_credible(fix) and not goal.oracles.expected:
            self._max_cost = min(self._max_cost, fix.rarity + RIVALRY + NOT_RUN)
        elif not (fix.objections & {*VACUOUS, Objection.PARTIAL}):
            self._max_cost = min(self._max_cost, fix.cost + REACH)
        result.fixes.append(fix)
        for each in _interchangeable(fix, result.fixes):
            each.objections.add(Objection.FITS_CONSTANT)

    def _fixes_its_own(self, before: Outcome, after: Outcome) -> bool:
        """Returns whether what still fails may have another cause."""
        goal = self._goal
        if after.wrong >= before.wrong or after.lacking > before.lacking:
            return False
        if goal.oracles.expected:
            is_nearer = after.rows - before.rows or not after.lacking
            if effects.changed(before, after) or not is_nearer:
                return False
        # A failure that has moved to a new key is not fixed.
        others = {seen.key for seen in before.sample} - goal.examined
        is_known = len(before.sample) == before.judged
        failing = (seen.key for seen in after.sample if seen.fails and seen.key is not None)
        return all(key in others if is_known else key not in goal.examined for key in failing)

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


def _interchangeable(fix: Candidate, fixes: list[Candidate]) -> list[Candidate]:
    """Returns the edits of one constant that give the same outputs: any value switches it off."""
    edit = fix.edits[0]
    alike = [
        each
        for each in fixes
        if each.edits[0].kind == "constant" and each.support == Support.PLAUSIBLE
        if (each.edits[0].file, each.edits[0].splices[0][:2]) == (edit.file, edit.splices[0][:2])
        if each.results == fix.results
    ]
    return alike if alike[1:] else []


def _crashes_more(before: Outcome, after: Outcome) -> bool:
    return bool(after.crashes - before.crashes)
