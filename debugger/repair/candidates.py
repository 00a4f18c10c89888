"""The edits worth trying for a goal, each with what it costs before any trial."""

import dataclasses
import functools
import itertools
import math
import re
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass, field

from ...analyzer.fields import quoted
from ...analyzer.logical.nodes import Scan
from ...analyzer.oracles.verdicts import key_of
from ...analyzer.ranking import place
from ...analyzer.search.records import Records
from ...analyzer.steps import Call
from ...analyzer.verdict import Evidence
from ...rewriter.edits.edit import Edit
from ...rewriter.edits.smells import TIDIEST
from ...rewriter.relational.locating import Locator
from ...rewriter.relational.readers import reader_edits
from ...rewriter.sites import Site
from .belief import RIVALRY, Objection, Support
from .cause import likelihood
from .goal import RepairGoal
from .outcome import Outcome

# Costs are in the unit of `Edit.size`: 1 is the likeliest mistake, and each 1 more is rarer.
UNLIKELY = 1.0  # an operation that the failure ran, and that is ranked far down
NOT_RUN = 1.6  # by the failure, or by any task
DATAFLOW = 0.6
FILTER = 2.5
BAD_DATA = 1.0  # on edits of the code, when a record is to blame
CONFUSED = 1.5  # the size of an edit of text that only sets a confusion right, as `mm` for `MM`
LINES = 200  # that are looked at for a reader's options
ORACLE_STRINGS = 20  # strings taken from the oracles
_NUMBER = re.compile(r"(?<![\w.])\d+(?:\.\d+)?(?![\w.])")
_TEXTUAL = re.compile(r"[\"']|\.(lower|upper|\w?strip)\(")


@dataclass(eq=False)
class Candidate:
    edits: tuple[Edit, ...]
    rarity: float  # of the mistake that it would correct
    doubt: float = 0.0  # that the fault is where it is
    leaves_out: Records | None = None  # a filter is tried by leaving out the inputs that it drops
    floor: float = -math.inf  # no later candidate of its source costs less
    is_prescribed: bool = False  # an earlier phase wrote it for what it found

    # What its trials showed.
    support: Support = Support.NONE
    objections: set[Objection] = field(default_factory=set)
    is_guess: bool = False
    revives: bool = False  # a condition that decided nothing
    keeps_records: bool | None = None  # those that pass alone give what they gave, if any do
    is_confined: bool = False  # to the failing records, or to code that sets them apart
    oddity: float = 0.0  # of what it makes of failing records, beside passing ones
    reshapes: bool = False  # a column gets another type, or its first negative numbers
    gives_expected: bool = False
    mended: frozenset[str | None] = frozenset()  # keys of what it makes of failing records alone
    outcome: Outcome = field(default_factory=Outcome)  # on the most inputs that it was tried on
    is_whole: bool = False  # those were all the inputs
    whole_seconds: float = 0.0  # that the search spent running the script with it

    @property
    def cost(self) -> float:
        """What orders the search."""
        return self.rarity + self.doubt

    @property
    def results(self) -> Hashable:
        return self.outcome.fingerprint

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
        if goal.dataflow and goal.finding.kind != "hazard":
            yield 0, self._unused_results
        is_located = goal.case or any(suggestion.sites for suggestion in goal.suggestions)
        if not (goal.dataflow and (is_located or goal.is_absent_row)):
            return
        yield 0, self._none_guards
        yield 0, self._reader_options
        for site, cost in self._sites.items():
            yield cost + self._base, functools.partial(self.of_site, site)
        for call in goal.editor.calls:
            yield DATAFLOW + self._base, functools.partial(self._of_call, call)
        if goal.case and (
            goal.has_bad_data or goal.oracles.expected or goal.cause.calls_for("filter")
        ):
            yield FILTER, self._filters

    def _given(self) -> Iterator[Candidate]:
        for suggestion in self._goal.suggestions:
            for rank, given in enumerate(suggestion.edits):
                edits = given if isinstance(given, tuple) else (given,)
                # A drop also lists the ordinary edits of its call, which were not written for it.
                is_prescribed = edits[0].adds_code or edits[0].kind == "constant"
                is_prescribed &= edits[0].kind != "choice"
                # The fixes of a hazard are for different shapes of record, so they are no rivals.
                rarity = edits[0].size + RIVALRY * rank * bool(suggestion.is_fixed)
                yield Candidate(edits, rarity, 0.02 * rank - 0.5, is_prescribed=is_prescribed)

    def _none_guards(self) -> Iterator[Candidate]:
        """If nearly every record is None there, the fault lies in what made it so."""
        goal = self._goal
        is_rare = Evidence.ALL_FAIL not in goal.inquiry.evidence(goal.finding)
        if goal.raiser and is_rare and "NoneType" in goal.finding.summary:
            yield from (Candidate((e,), e.size) for e in self._program.none_guards(goal.raiser))

    def _unused_results(self) -> Iterator[Candidate]:
        for edit, _ in self._program.unused_results:
            yield Candidate((edit,), edit.size, is_prescribed=True)

    def _reader_options(self) -> Iterator[Candidate]:
        """Each takes a run of the script, so the lines behind the failure must call for it."""
        goal, case = self._goal, self._goal.case
        assert goal.dataflow
        if not (goal.cause.calls_for("reader") or goal.has_bad_data):
            return
        inputs = Records().union(*(e.inputs for e in goal.suggestions))
        inputs = (case.culprits or case.inputs) if case else inputs
        for scan in goal.dataflow.plan.walk():
            if isinstance(scan, Scan) and scan.invocation:
                lines = goal.dataflow.describe(inputs.at(scan.step).slice(0, LINES)).values()
                edits = reader_edits(Locator(self._program), scan, list(lines))
                yield from (Candidate((each,), each.size) for each in edits)

    @functools.cached_property
    def _sites(self) -> dict[Site, float]:
        """The operations that are worth editing, each with how little the ranking suspects it."""
        goal, program = self._goal, self._program
        operations = goal.finding.operations
        odds = {place(each): likelihood(each) for each in operations}
        best = max(odds.values(), default=0.0) or 1.0
        is_alike = len(set(odds.values())) == 1 and goal.finding.kind != "crash" and not self._base
        unlisted = 0.6 * best * is_alike  # as likely as any, if the ranking tells nothing
        costs: dict[Site, float] = {}
        for rank, site in enumerate(goal.case.sites if goal.case else ()):
            own = odds.get(place(program.operation(site, 0)), unlisted)
            costs[site] = UNLIKELY * (1 - own / best) + min(0.02 * rank, 0.3)
        for suggestion in goal.suggestions:
            costs |= {site: min(0.2 * rank, UNLIKELY) for rank, site in enumerate(suggestion.sites)}
        rest = NOT_RUN if goal.case and goal.case.sites else 0.8
        driver, may_loop = goal.editor.driver, goal.feeds_on_driver
        for site in program.sites():
            is_new = site not in costs and program.is_computation(site)
            if is_new and (may_loop or not driver.follows_action(site)):
                costs[site] = NOT_RUN if driver.runs(site) else rest
        return costs

    def of_site(self, site: Site) -> Iterator[Candidate]:
        if site not in self._sites:
            return iter(())
        goal, cost = self._goal, self._sites[site]
        suggested: list[object] = [float(each) for each in self._specified]
        suggested += self._vocabulary if _TEXTUAL.search(site.code) else ()
        edits = goal.editor.edits(site, suggested, goal.wide.inputs)
        return (self._priced(edit, cost) for edit in edits if self._is_wanted(edit))

    def _of_call(self, call: Call) -> Iterator[Candidate]:
        edits = filter(self._is_wanted, self._program.call_edits(call))
        return (self._priced(edit, DATAFLOW) for edit in edits)

    def _is_wanted(self, edit: Edit) -> bool:
        """An edit that takes Spark or a run of the script is tried only if it could be believed."""
        goal = self._goal
        if goal.oracles.expected or (goal.is_local and edit.swappable):
            return True
        if goal.cause.calls_for(edit.kind) or (edit.discards and goal.has_bad_data):
            return True
        if goal.finding.kind == "missing-output" and not goal.cause.is_at(edit):
            return False
        is_other_text = edit.before[:1] in "'\"" and edit.size > CONFUSED
        is_guess = edit.kind == "constant" and (goal.is_labelled or is_other_text)
        return not (edit.adds_code or is_guess)

    def _priced(self, edit: Edit, doubt: float) -> Candidate:
        goal = self._goal
        size = edit.size + self._base * (not edit.discards)  # which is what bad data calls for
        rarity = size + self._program.smell(edit)
        candidate = Candidate((edit,), rarity, doubt, floor=size + doubt - TIDIEST)
        merges = edit.kind == "reducer" or (edit.before in ("min", "max") and not edit.swappable)
        # Each would only hide what fails by itself, or not do what raised.
        hides = (edit.kind == "direction" and goal.fair) or (merges and self._fails_unmerged)
        avoids = (
            edit.kind in ("operator", "comparison", "order", "drop") and edit.site == goal.raiser
        )
        if hides or avoids:
            candidate.objections.add(Objection.DODGES)
        return candidate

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
        found = Counter(text for test in tests for text in quoted(test))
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
            yield Candidate((edit,), FILTER + size, leaves_out=left_out)


def joined(first: Candidate, second: Candidate) -> Candidate | None:
    """Returns a candidate with the edits of both, unless they overlap."""
    edits = tuple(dict.fromkeys((*first.edits, *second.edits)))
    spans = sorted((edit.file, *splice[:2]) for edit in edits for splice in edit.splices)
    if any(a[0] == b[0] and b[1] < a[2] for a, b in itertools.pairwise(spans)):
        return None
    return dataclasses.replace(
        first, edits=edits, rarity=first.rarity + second.rarity, leaves_out=None
    )
