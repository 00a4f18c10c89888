"""Narrows the trace of a failure to the fewest inputs that reproduce it."""

import itertools
from collections.abc import Collection, Iterable, Iterator

from ...analyzer.search.budget import Budget
from ...analyzer.search.ddmin import Search, gallop
from ...analyzer.search.influence import extremes
from ...analyzer.search.records import Records, Ref
from ..dataflow.joins import duplicates
from ..dataflow.protocol import Dataflow, Lineage, Trial
from ..options import Optimisation
from .failures import Failure

FIRST_RUN = 256  # records: enough that ordinary ones do not fail together by chance
SMALL = 1024  # records that are simply replayed together
LARGEST = 400_000  # records in one trial
SCANNED = 8192  # records: fewer are replayed sooner than the workers could scan them
SUSPECTS = 8
PUSHDOWNS = 4  # shuffles at which stored records are split


def influential(trial: Trial) -> list[Records]:
    """Returns the origins of the most extreme values that were merged, and of duplicate keys.

    Outliers come first.
    """
    outliers: list[Records] = []
    others: list[Records] = []
    for contributions in trial.contributions():
        refs = list(contributions)
        for index, oddity in extremes(list(contributions.values()), SUSPECTS).items():
            (outliers if oddity.striking else others).append(Records.of(refs[index]))
    found = filter(None, [*outliers, Records().union(*duplicates(trial)), *others])
    traced = dict.fromkeys(map(trial.origins, found))
    return [origins for origins in traced if len(origins) <= FIRST_RUN]  # more says nothing


class Sifter:
    """One failure's search. Whenever it is stopped, `search.best` is the best so far."""

    def __init__(
        self,
        dataflow: Dataflow,
        failure: Failure,
        budget: Budget,
        without: Collection[Optimisation] = (),
    ) -> None:
        self.dataflow = dataflow
        self.failure = self._original = failure
        self.budget = budget
        self.without = without
        self.trials = 0
        self.hold: Lineage | None = None
        self.suspects: list[Records] = []  # the most influential inputs that any trial met
        self.first = Records()  # the set that `search` began with
        self.too_large = False  # some set went untried
        self.narrowing: list[int] = []  # before `search` began
        self.search = self._search()
        self._latest: tuple[Records, Trial] | None = None

    def sift(self, start: Records, lineage: Lineage, overlap: Records | None = None) -> None:
        """`start` is the failing record, and `overlap` the inputs it shares with other failures."""
        with self.budget.attempt():
            if "lineage" in self.without:
                self.search.fails(self.dataflow.inputs())
            elif not self._try_overlap(overlap, lineage):
                self._reproduce(start, lineage)
            self._minimise()

    def rank(self, start: Records, lineage: Lineage) -> list[Ref]:
        """Returns the most influential inputs, from replaying the trace a part at a time."""
        with self.budget.attempt():
            if not self.suspects:
                records, _ = self._push_down(start, lineage, splits=0)
                replayed = 0
                for run in self._runs(records, lineage):
                    if (replayed := replayed + len(run)) > LARGEST:
                        break
                    self.suspects = influential(self._trial(run.union(*self.suspects)))
                    self.budget.check()
        return [ref for origins in self.suspects for ref in origins.slice(0, SUSPECTS)]

    def _try_overlap(self, overlap: Records | None, lineage: Lineage) -> bool:
        if "overlap" in self.without or not overlap or len(lineage.inputs) <= SMALL:
            return False
        # The shared inputs may need ordinary ones beside them.
        company = lineage.inputs.slice(0, FIRST_RUN)
        return len(overlap) <= SMALL and self.search.fails(overlap | company)

    def _reproduce(self, start: Records, lineage: Lineage) -> bool:
        splits = 0 if "pushdown" in self.without else PUSHDOWNS
        records, narrowed = self._push_down(start, lineage, splits)
        self.search = self._search()
        if self._seek(self.search, self._runs(records, narrowed), narrowed.inputs):
            return True
        if narrowed is not lineage and self._fails_whole(self.search, lineage.inputs):
            return True
        # Traced lines also feed other keys, which can change a later aggregate.
        self.hold, self.search = lineage, self._search()
        if self._fails_whole(self.search, lineage.inputs):
            return True
        self.hold, self.search = None, self._search()
        return self._widen(start, lineage)

    def _push_down(
        self, records: Records, lineage: Lineage, splits: int
    ) -> tuple[Records, Lineage]:
        """Splits stored records, such as combiners, for as long as that spares reading inputs.

        Ends with records of which a short run has few inputs.
        """
        while len(lineage.inputs) > SMALL:
            parts = self.dataflow.parts(records, lineage)
            if parts == records:
                break
            records = parts
            if not self.dataflow.stored(parts):
                if len(self.dataflow.trace(parts.slice(0, FIRST_RUN)).inputs) <= SMALL:
                    break
            elif splits:
                splits -= 1
                search = self._search()
                if self._seek(search, gallop(parts, FIRST_RUN), parts):
                    self._try_influential(search)
                    search.minimise()
                    assert search.best is not None
                    records, lineage = search.best, self.dataflow.trace(search.best)
                    self.narrowing.append(len(lineage.inputs))
        return records, lineage

    def _runs(self, records: Records, lineage: Lineage) -> Iterator[Records]:
        """Yields growing parts of a large trace, cut after its joins so that the sides match."""
        if len(lineage.inputs) <= SMALL:
            yield lineage.inputs
            return
        # An opaque function may take the first record of its partition for a header.
        firsts = {node: each[:1] for node, each in lineage.inputs.positions.items()}
        headers = Records() if lineage.exact else Records(firsts)
        runs = gallop(records, FIRST_RUN)
        for run in itertools.chain(
            itertools.islice(runs, 1), self._outliers(records, lineage), runs
        ):
            yield self.dataflow.trace(run).inputs | headers

    def _outliers(self, records: Records, lineage: Lineage) -> Iterator[Records]:
        """Yields the records with odd values, which a scan finds sooner than replays would."""
        if len(records) <= SCANNED or "influence" in self.without:
            return
        if odd := self.dataflow.outliers(records, lineage, SUSPECTS):
            yield Records.of(*odd.sample(FIRST_RUN)) | records.slice(0, FIRST_RUN)

    def _widen(self, start: Records, lineage: Lineage) -> bool:
        """Adds the records that a reducer had merged so far, and then the whole input."""

        def fails(merged: Records) -> bool:
            inputs = lineage.inputs | self.dataflow.trace(merged).inputs
            return self._fails_whole(self.search, inputs)

        # Whole records go first, since the two sides of an outer join can only go together.
        by_record = Search(fails, self.budget)
        if any(map(by_record.fails, gallop(self.dataflow.neighbours(start), FIRST_RUN))):
            by_record.minimise()
            return True
        return self._fails_whole(self.search, self.dataflow.inputs())

    def _seek(self, search: Search, runs: Iterable[Records], whole: Records) -> bool:
        """Tries each run together with the extremes of those before it, and then the whole."""
        carried = Records()
        for run in runs:
            if self._fails_whole(search, run | carried):
                return True
            if "influence" not in self.without and self._latest and run != whole:
                carried = Records().union(*(suspects := influential(self._latest[1])))
                if search is self.search:
                    self.suspects = suspects
        return self._fails_whole(search, whole)

    def _fails_whole(self, search: Search, records: Records) -> bool:
        self.too_large |= len(records) > LARGEST
        return len(records) <= LARGEST and search.fails(records)

    def _minimise(self) -> None:
        if self.search.best is None:
            return
        self._try_influential(self.search)
        self.search.minimise()
        if self.hold:
            self._let_go()
        if self.search.minimal and not self._test(self.search.best):  # it had failed by chance
            self.hold, self.search = None, self._search()

    def _let_go(self) -> None:
        """Drops the hold if the inputs fail without it, since that is the better answer."""
        hold, self.hold = self.hold, None
        failure, free = self.failure, self._search()
        try:
            free.fails(self.search.best or Records())
        finally:
            if free.best is None:
                self.hold, self.failure = hold, failure
        if free.best is not None:
            self.narrowing, self.search = self.narrowing + self.search.narrowing[:-1], free
            free.minimise()

    def _try_influential(self, search: Search) -> None:
        if "influence" in self.without or search.best is None or len(search.best) == 1:
            return
        growing = list(itertools.accumulate(influential(self._trial(search.best)), Records.union))
        self._foresee(growing)
        for chosen in growing:
            if search.fails(chosen):
                return

    def _search(self) -> Search:
        self._latest = None
        self.failure = self._original
        return Search(self._test, self.budget, "memo" not in self.without, self._foresee)

    def _foresee(self, sets: Iterable[Records]) -> None:
        self.dataflow.foresee(sets, self.hold)

    def _test(self, records: Records) -> bool:
        trial = self._trial(records, again=True)
        fails = self.failure.shown_by(trial)
        if fails and self.failure is self._original:
            self.failure, self.first = self.failure.as_in(trial), records
        return fails

    def _trial(self, records: Records, again: bool = False) -> Trial:
        if again or self._latest is None or self._latest[0] != records:
            self.trials += 1
            self._latest = records, self.dataflow.trial(records, hold=self.hold)
        return self._latest[1]
