"""The edits worth trying for a goal, each with what it costs before any trial."""

import dataclasses
import functools
import itertools
import math
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

from ...analyzer.oracles.verdicts import key_of
from ...analyzer.search.records import Records
from ...analyzer.steps import Call
from ...rewriter.edits.edit import Edit
from ...rewriter.edits.smells import TIDIEST
from ...rewriter.sites import Site
from .goal import RepairGoal

# Costs are in the unit of `Edit.size`: 1 is the likeliest mistake, and each 1 more is rarer.
SPECTRA = 1.6  # for the whole range of scores
UNLISTED = 1.0  # an operation that the failure ran, and that is too far down to be shown
NOT_RUN = 1.6
DATAFLOW = 0.6
DRIVER = 1.6
FILTER = {"data": 2.5, "undecided": 4.3}
BAD_DATA = 1.0  # on edits of the code, when a record is to blame
AVOIDANCE = 2.5  # on an edit that avoids a failure, as by not doing what raised
SPECIFIED = 0.8  # off a constant that the test names too
ORACLE_STRINGS = 20  # strings taken from the oracles
DOWNSTREAM = 5.9  # for fixing a loss at the step where it shows
_NUMBER = re.compile(r"(?<![\w.])\d+(?:\.\d+)?(?![\w.])")
_FIXED = re.compile(r"[\d.A-Z_]+")  # a number, or the name of a constant
_QUOTED = re.compile(r"""(["'])(.+?)\1""")
_TEXTUAL = re.compile(r"[\"']|\.(lower|upper|\w?strip)\(")


@dataclass(eq=False)
class Candidate:
    edits: tuple[Edit, ...]
    cost: float
    leaves_out: Records | None = None  # a filter is tried by leaving out the inputs that it drops
    floor: float = -math.inf  # no later candidate of its source costs less
    is_partial: bool = False  # its trials left some of the finding's own failures
    whole_seconds: float = 0.0  # that the search spent running it on the whole input
    is_mirrored: bool = False  # it only turns the sign of what failed, so its size is not penalised

    @property
    def is_exchange(self) -> bool:
        """Whether two computed operands trade places."""
        edit = self.edits[0]
        return edit.kind == "order" and not any(_FIXED.fullmatch(s.text) for s in edit.splices)

    @property
    def is_aimed(self) -> bool:
        """Whether evidence suggested it, as opposed to its being one of a site's many edits."""
        return self.floor == -math.inf

    @property
    def discards(self) -> bool:
        return any(edit.discards for edit in self.edits)


Source = tuple[float, Callable[[], Iterable[Candidate]]]  # none of which costs much less


class Proposer:
    def __init__(self, goal: RepairGoal) -> None:
        self._goal, self._program = goal, goal.inquiry.program
        self._base = BAD_DATA * (goal.blame == "data")

    def sources(self) -> Iterator[Source]:
        """Yields the sources of candidates, which are opened only if the search gets that far."""
        goal = self._goal
        yield 0, self._given
        is_located = goal.case or any(suggestion.sites for suggestion in goal.suggestions)
        if not (goal.dataflow and (is_located or goal.is_absent_row)):
            return
        for site, cost in self._sites.items():
            yield cost + self._base, functools.partial(self.of_site, site)
        for call in goal.editor.calls:
            yield DATAFLOW + self._base, functools.partial(self._of_call, call)
        if goal.case and self._filter_cost:
            yield self._filter_cost, self._filters

    @property
    def _filter_cost(self) -> float:
        goal = self._goal
        is_stray = goal.case and goal.case.is_stray and len(goal.inquiry.judgement.failing) <= 2
        return FILTER.get("data" if is_stray else goal.blame, 0)

    def _given(self) -> Iterator[Candidate]:
        goal = self._goal
        # Where no record at all got through, the fault is likelier to lie before the step.
        is_empty = goal.is_absent_row and not goal.inquiry.judgement.judged
        is_empty &= goal.is_local  # so that other edits are quick to try
        for suggestion in goal.suggestions:
            for rank, edits in enumerate(suggestion.edits):
                cost = DOWNSTREAM + 0.02 * rank if is_empty else 0.5 + 0.2 * rank
                yield Candidate(edits if isinstance(edits, tuple) else (edits,), cost)

    @functools.cached_property
    def _sites(self) -> dict[Site, float]:
        goal, program = self._goal, self._program
        scores = {(o.file, o.line, o.column, o.code): o.score for o in goal.finding.operations}
        best = max(scores.values(), default=0.0)
        scale = max(best, 1.0)  # one formula's scores pass 1
        costs: dict[Site, float] = {}
        for rank, site in enumerate(goal.case.sites if goal.case else ()):
            score = scores.get((program.relative(site.file), site.line, site.column, site.code))
            doubt = UNLISTED if score is None else min(SPECTRA * (best - score) / scale, UNLISTED)
            costs[site] = doubt + min(0.02 * rank, 0.3)
        if self._is_alike(scores.values()):
            costs = {site: min(cost, 0.4) for site, cost in costs.items()}
        for suggestion in goal.suggestions:
            costs |= {site: min(0.2 * rank, UNLISTED) for rank, site in enumerate(suggestion.sites)}
        rest = NOT_RUN if goal.case and goal.case.sites else 0.8
        driver, may_loop = goal.editor.driver, goal.feeds_on_driver
        for site in program.sites():
            is_new = site not in costs and program.is_computation(site)
            if is_new and (may_loop or not driver.follows_action(site)):
                costs[site] = DRIVER if driver.runs(site) else rest
        return costs

    def _is_alike(self, scores: Iterable[float]) -> bool:
        """Whether spectra tell nothing, so that an unlisted operation is as likely as any."""
        return len(set(scores)) == 1 and self._goal.finding.kind != "crash" and not self._base

    def of_site(self, site: Site) -> Iterator[Candidate]:
        if site not in self._sites:
            return iter(())
        goal, cost = self._goal, self._sites[site] + self._base
        suggested: list[object] = [float(each) for each in self._specified]
        suggested += self._vocabulary if _TEXTUAL.search(site.code) else ()
        edits = goal.editor.edits(site, suggested, goal.wide.inputs)
        return (self._priced(edit, cost) for edit in edits)

    def _of_call(self, call: Call) -> Iterator[Candidate]:
        edits = self._program.call_edits(call)
        case, usual = self._goal.case, DATAFLOW + self._base
        # A record that fails for want of a partner points at the join, however odd it looks.
        is_orphan = case and case.failure.orphans
        return (self._priced(e, 0 if is_orphan and e.kind == "join" else usual) for e in edits)

    def _priced(self, edit: Edit, cost: float) -> Candidate:
        if edit.discards:  # which is what bad data calls for
            cost -= self._base
        goal = self._goal
        merges = edit.kind == "reducer" or (edit.before in ("min", "max") and not edit.swappable)
        # Either would only hide what fails by itself.
        if (edit.kind == "direction" and goal.fair) or (merges and self._fails_unmerged):
            cost += AVOIDANCE + 1
        cost += edit.size
        smell = self._program.smell(edit)
        is_factor = edit.site.kind == "arithmetic"  # which has nothing to do with a test's bound
        if edit.kind == "constant" and edit.after in self._specified and not is_factor:
            smell = max(smell - SPECIFIED, -TIDIEST)
        if edit.kind in ("operator", "comparison", "order", "drop") and edit.site == goal.raiser:
            smell += AVOIDANCE
        return Candidate((edit,), cost + smell, floor=cost - TIDIEST)

    @functools.cached_property
    def _fails_unmerged(self) -> bool:
        """Whether some input fails with no two of its records meeting in a reducer."""
        goal = self._goal
        if not (goal.fair and goal.dataflow and goal.is_local):
            return False
        merges = goal.dataflow.trial(goal.first.inputs, hold=goal.first.hold).contributions()
        return all(len(set(map(key_of, each.values()))) == len(each) for each in merges)

    @functools.cached_property
    def _specified(self) -> list[str]:
        """The numbers in the user's tests, but for those that any test may hold."""
        words = " ".join(check.words for check in self._goal.oracles.checks if check.general)
        return [each for each in _NUMBER.findall(words) if float(each) > 2]

    @functools.cached_property
    def _vocabulary(self) -> list[str]:
        """Words and marks of the input, those of the failing records first."""
        goal = self._goal
        assert goal.dataflow
        inputs = [goal.first.inputs.slice(0, 50), *(test.inputs for test in goal.passing[:8])]
        found: Counter[str] = Counter()
        for each in goal.dataflow.describe(Records().union(*inputs)).values():
            found.update(re.findall(r"[^\W\d_]+|.", each.text[:1000]))
        rows = goal.oracles.expected.rows[:1000] if goal.oracles.expected else []
        found.update({cell: 0 for row in rows for cell in row.cells if isinstance(cell, str)})
        words = [word for word, _ in found.most_common(500)]
        return list(dict.fromkeys([*self._oracle_strings, *words]))

    @property
    def _oracle_strings(self) -> list[str]:
        """Text that the oracles ask for: in their expressions, or in rows that are absent."""
        oracles, absent = self._goal.oracles, self._goal.inquiry.judgement.absent
        tests = [*(check.words for check in oracles.checks), *(p.text for p in oracles.missing)]
        found = Counter(text for test in tests for _, text in _QUOTED.findall(test))
        found.update(cell for each in absent[:200] for cell in each.row.cells if type(cell) is str)
        return [text for text, _ in found.most_common(ORACLE_STRINGS)]

    def _filters(self) -> Iterator[Candidate]:
        goal, case = self._goal, self._goal.case
        assert case
        bad = case.culprits
        if not case.reproduced:
            bad = Records.of(*sorted(bad, key=lambda ref: case.ranking.get(ref, 0))[:1])
        bad = bad.union(*(test.inputs for test in goal.failing if len(test.inputs) == 1))
        tried = goal.wide.inputs.union(goal.first.inputs, *(each.inputs for each in goal.failing))
        for edit, size, left_out in goal.editor.filters(bad, tried):
            yield Candidate((edit,), self._filter_cost + size, left_out)


def joined(first: Candidate, second: Candidate) -> Candidate | None:
    """Returns a candidate with the edits of both, unless they overlap."""
    edits = tuple(dict.fromkeys((*first.edits, *second.edits)))
    spans = sorted((edit.file, *splice[:2]) for edit in edits for splice in edit.splices)
    if any(a[0] == b[0] and b[1] < a[2] for a, b in itertools.pairwise(spans)):
        return None
    return dataclasses.replace(first, edits=edits, cost=first.cost + second.cost, leaves_out=None)
