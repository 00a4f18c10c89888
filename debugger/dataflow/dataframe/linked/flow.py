"""The dataflow of a DataFrame job over Spark Connect, which is traced by linking values."""

import functools
import itertools
from collections.abc import Callable, Iterator, Sequence, Set
from typing import TYPE_CHECKING, Any, NamedTuple

from .....analyzer.errors import Refusal
from .....analyzer.evidence.tables import Row, Table
from .....analyzer.logical.nodes import LogicalPlan
from .....analyzer.oracles.wanted import Wanted
from .....analyzer.search.budget import Budget
from .....analyzer.search.records import Records, Ref
from .....analyzer.steps import Node
from .....runner.branch import Branch
from .....runner.dataframe.errors import SparkError
from .....runner.driver import KEPT_OUTPUTS
from ...interactive import Intervention
from ...protocol import Cost, Lineage, Result
from ..flow import FrameDataflow
from ..rows import MOST_ROWS
from ..udfs import with_udfs
from .lineage import Links, alike
from .pushdown import candidates
from .trial import LinkedTrials, as_record

if TYPE_CHECKING:
    from .....rewriter.program import Program
    from ...drops import DropSearch

CONTROLS = 12
PUSHED = 20  # outputs of a large job that are traced each by its own keys
_OUTPUTS: Node = -1, 0
_NOT_REMOTE = "Over Spark Connect, a stored run can be traced and diagnosed, but not changed."


class _Found(NamedTuple):
    """Rows of linked tables that have been given names."""

    links: Links | None  # None for a record that descends from every input
    rows: Sequence[Row]
    company: Records  # inputs that go with any of them


class LinkedDataflow(FrameDataflow):
    """A step's rows are named by their rank in its table. Outputs and parts have negative steps."""

    _kept: list[Any] | None = None  # the outputs

    @functools.cached_property
    def trials(self) -> LinkedTrials:
        return LinkedTrials(self.run, self.term, self._expects_crash)

    @functools.cached_property
    def _found(self) -> list[_Found]:
        return []

    @functools.cached_property
    def is_small(self) -> bool:
        """Whether all the job's rows can be linked on the driver."""
        return len(self.inputs()) <= MOST_ROWS

    @property
    def cost(self) -> Cost:
        return Cost(CONTROLS, is_local=False)

    def whole(self, step: int | None = None) -> Links:
        """Returns the rows of the whole input up to that step, or else up to the outputs."""
        if not self.is_small:
            raise Refusal(
                f"Over Spark Connect, rows are followed from step to step in up to {MOST_ROWS:,} "
                "input rows. Trace an output to its inputs, or diagnose it."
            )
        with self._replaying():
            return self.trials.alone(self.inputs()).links(self._node_at(step))

    def count(self, step: int) -> int:
        with self._replaying():
            return int(self.run.whole.rebuilder[self._recording.term_of(step)].count())

    def records(self, step: int) -> Records:
        if step in self.sources:
            with self._replaying():
                return self.sources[step].all
        return Records({(step, 0): range(len(self._listed(step)))})

    def values(self, records: Records) -> dict[Ref, Any]:
        found: dict[Ref, Any] = {}
        for step in records.steps:
            own = records.at(step)
            if step in self.sources:
                with self._replaying():
                    rows = self.trials.frame(own, self._recording.term_of(step)).collect()
                found |= dict(zip(own, rows, strict=True))
            elif step >= 0:
                found |= {ref: self._listed(step)[ref[2]] for ref in own}
        return found

    def where(self, records: Records, holds: Callable[[Any], bool]) -> Records:
        return Records.of(*(ref for ref, row in self.values(records).items() if holds(row)))

    def scan(self, function: Callable[[Iterator[Any]], Result]) -> dict[Node, Result]:
        if self._kept is not None:
            return {_OUTPUTS: function(iter(self._kept))}
        try:
            stream = iter(self.run.whole.rebuilder[self.term].toLocalIterator())
            first = list(itertools.islice(stream, KEPT_OUTPUTS + 1))
            self._kept = first if len(first) <= KEPT_OUTPUTS else None
            return {_OUTPUTS: function(itertools.chain(first, stream))}
        except SparkError as error:
            raise self._uncomputable(error) from None

    def name(self, links: Links | None, rows: Sequence[Row], company: Records) -> Records:
        self._found.append(_Found(links, rows, company))
        return Records({(-1 - len(self._found), 0): range(len(rows) if links else 1)})

    def everything(self) -> Records:
        return self.name(None, (), self.inputs())

    def follow(self, records: Records, steps: Set[int], forward: bool) -> tuple[Records, bool]:
        found, is_exact = records.at(*steps), True
        for step in steps if forward else records.steps:
            earlier = self._steps_upto(step) - {step}
            start = records.at(*earlier) if forward else records.at(step)
            ends = {step} if forward else earlier.intersection(steps)
            if not (start and ends):
                continue
            if not (forward or self.is_small) and step == self.step and ends <= self.sources.keys():
                lineage = self._trace_outputs(list(self.values(start).values()), is_checked=True)
                return found | lineage.inputs.at(*ends), lineage.exact
            links = self.whole(step)
            rows = {row for each in start.steps for row in self._rows(links, start.at(each))}
            if forward:
                reached, lost = links.ahead(rows, set(start.steps)), set[int]()
            else:
                reached, lost = links.behind(rows)
            is_exact &= not (lost or (forward and links.behind(reached)[1]))
            for end in ends:
                found |= self.records(end) if end in lost else self._names(links, end, reached)
        return found, is_exact

    def trace(self, records: Records) -> Lineage:
        inputs, is_exact = records.at(*self.sources), True
        if outputs := records.at(_OUTPUTS[0]):
            lineage = self._trace_outputs(self.output_rows(outputs), not outputs - self._failing)
            inputs, is_exact = inputs | lineage.inputs, lineage.exact
        for found in self._chosen(records):
            own, exact = found.links.origins(found.rows) if found.links else (Records(), False)
            inputs, is_exact = inputs | own | found.company, is_exact and exact
        return Lineage(inputs, is_exact)

    def affected(self, inputs: Records) -> Records:
        (count,) = self.scan(lambda rows: sum(1 for _ in rows)).values()
        if not self.is_small or self._kept is None:
            return Records({_OUTPUTS: range(count)})
        links = self.whole()
        reached = links.ahead(links.rows_of(inputs), set(inputs.steps))
        rows = enumerate(links.find(self.plan, self._kept))
        return Records({_OUTPUTS: [at for at, row in rows if row is None or row in reached]})

    def parts(self, records: Records, lineage: Lineage) -> Records:
        """Returns the rows of the largest group or frame that is nearest to these."""
        for links, rows in self._linked(records):
            while rows:
                parents = [list(dict.fromkeys(side)) for row in rows for side in row.parents]
                if len(largest := max(parents, key=len, default=[])) > 1:
                    others = links.origins(largest)[0]
                    return self.name(links, largest, lineage.inputs - others)
                rows = [each for side in parents for each in side]
        return lineage.inputs

    def table(self, inputs: Records, budget: Budget) -> Table:
        return with_udfs(self.trials.alone(inputs).table(self.plan, budget), self.run)

    def rerun(self, change: Intervention) -> Branch:
        raise Refusal(_NOT_REMOTE)

    def call(self, record: Records, step: int, run: Callable[..., Any]) -> Any:
        raise Refusal(_NOT_REMOTE)

    def drop_search(self, wanted: Wanted, program: "Program", budget: Budget) -> "DropSearch":
        from .drops import LinkedDropSearch

        def rows_of(outputs: Records) -> list[Row]:
            return list(filter(None, self.whole().find(self.plan, self.output_rows(outputs))))

        whole = self.whole if self.is_small else None
        return LinkedDropSearch(self, self.trials, whole, rows_of, wanted, program, budget)

    def _trace_outputs(self, outputs: list[Any], is_checked: bool) -> Lineage:
        """With `is_checked`, the inputs are seen to give the outputs again, or else are more."""
        within = self._candidates(outputs)
        if len(within) > MOST_ROWS:
            return Lineage(within, False)
        links = self.trials.alone(within).links(self.plan)
        if not all(rows := links.find(self.plan, outputs)):
            return Lineage(self.inputs(), False)
        inputs, is_exact = links.origins(filter(None, rows))
        needs_check = is_checked and inputs and inputs != within
        if needs_check and not alike(outputs, self.trials.trial(inputs).outputs.values()):
            return Lineage(within, False)
        return Lineage(inputs, is_exact)

    def _candidates(self, outputs: list[Any]) -> Records:
        if self.is_small or len(outputs) > PUSHED:
            return self.inputs()
        return Records().union(*(self._pushed(tuple(map(_hashable, each))) for each in outputs))

    @functools.cached_property
    def _pushed(self) -> Callable[[tuple[Any, ...]], Records]:
        return functools.cache(lambda output: candidates(self.plan, output, self.sources))

    def _linked(self, records: Records) -> Iterator[tuple[Links, Sequence[Row]]]:
        if outputs := records.at(_OUTPUTS[0]):
            rows = self.output_rows(outputs)
            if len(within := self._candidates(rows)) <= MOST_ROWS:
                links = self.trials.alone(within).links(self.plan)
                yield links, list(filter(None, links.find(self.plan, rows)))
        yield from ((each.links, each.rows) for each in self._chosen(records) if each.links)

    def _chosen(self, records: Records) -> Iterator[_Found]:
        for (step, _), positions in records.positions.items():
            if step < _OUTPUTS[0]:
                found = self._found[-2 - step]
                yield found._replace(rows=[found.rows[at] for at in positions if found.links])

    def _node_at(self, step: int | None) -> LogicalPlan:
        return self.plan if step is None else self.run.plan(self._recording.term_of(step))

    def _listed(self, step: int) -> list[Any]:
        if step == self.step:
            return next(iter(self.scan(list).values()))
        return list(map(as_record, self.whole(step).tables[self._node_at(step)].rows))

    def _rows(self, links: Links, records: Records) -> list[Row]:
        """Takes records of one step."""
        (step,) = records.steps
        if step in self.sources:
            return list(links.rows_of(records))
        rows = links.find(self._node_at(step), self._listed(step))
        return list(filter(None, (rows[at] for _, _, at in records)))

    def _names(self, links: Links, step: int, rows: Set[Row]) -> Records:
        if step in self.sources:
            return Records.of(*(each.origin for each in rows if each.origin)).at(step)
        listed = enumerate(links.find(self._node_at(step), self._listed(step)))
        return Records({(step, 0): [at for at, row in listed if row in rows]})


def _hashable(value: Any) -> Any:
    return None if isinstance(value, list | dict | tuple | bytearray) else value
