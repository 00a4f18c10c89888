"""The dataflow of a job that is written with DataFrames: a stored run, up to one of its frames."""

import contextlib
import copy
import functools
import itertools
import re
from array import array
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, cast

import numpy as np

from ....analyzer.errors import Refusal
from ....analyzer.findings import Input
from ....analyzer.search.records import Records, Ref
from ....analyzer.steps import Node
from ....runner.dataframe.catalyst.replay import Replay, Rows
from ....runner.dataframe.catalyst.tagging import Level, Tagger, hidden
from ....runner.dataframe.complaints import SparkError, complaint_of
from ....runner.dataframe.handed import Handed
from ....runner.dataframe.rebuild import Changes
from ....runner.dataframe.run import FrameRun
from ....runner.dataframe.sources import numbers_of
from ....runner.dataframe.udfs import Raised
from ..protocol import Lineage, Result, Variant
from .batch import Batch
from .symptoms import Symptoms
from .trial import FrameTrial

if TYPE_CHECKING:
    from ....rewriter.edits.edit import Edit
    from ....rewriter.program import Program
    from ....rewriter.sites import Site
    from .columns import Columns
    from .mutants import Mutant, Mutants

CONTROLS = 16
TOGETHER = 64  # trials in a batch
BATCH_ROWS = 20_000
FEW = 512  # inputs of a trial that is examined along with others
KEPT_OUTPUTS = 100_000  # more are computed again for each look at them
LOOKED_AT = 2_000  # rows, for signs of what an edit might put right
EXTREMES = 3  # rows at each end of a merged value, which a search tries first
_DIED = re.compile("worker exited unexpectedly|Fatal Python error")


@dataclass(frozen=True)
class Found:
    """Rows of the whole job that have been given names: their step here, and their positions."""

    replay: Replay
    rows: Rows
    company: Records | None = None  # inputs that go with any of them; None: all that may matter


class Uncomputable(Refusal):
    """The whole of a frame raises, though the action that read some of it did not."""

    def __init__(self, dataflow: "FrameDataflow", error: BaseException) -> None:
        self.dataflow, self.complaint = dataflow, complaint_of(error)
        call = dataflow.run.recording.terms[dataflow.term].call
        said = self.complaint and f"{self.complaint.error}: {self.complaint.message}"
        said = said or str(error).partition("\n")[0]
        super().__init__(f"The DataFrame of {call.file}:{call.line} cannot be computed. {said}")


class FrameDataflow:
    def __init__(self, run: FrameRun, term: int, expects_crash: bool = False) -> None:
        self.run, self.term, self.expects_crash = run, term, expects_crash
        self.step = run.recording.steps[term]
        self.sources = run.sources(term)
        self.symptoms = Symptoms()
        self.crashing = Records()  # inputs that a trial which crashes gives its outputs without
        self._found: list[Found] = []
        self._node: Node = 0, 0  # of the outputs, once they have names
        self._outputs: tuple[list[Any] | None, Records] | None = None
        self._trials: dict[Records, FrameTrial] = {}
        self._examined: dict[Records, FrameTrial] = {}
        self._alone = functools.cache(self._unedited)
        self._rows = functools.cache(self._some_rows)
        self._foreseen: Iterable[Records] = ()
        self._program: tuple[Columns, Mutants] | None = None

    @functools.cached_property
    def replay(self) -> Replay:
        return self.run.whole.replay(self.term)

    @property
    def controls(self) -> int:
        """Fewer where a subquery or the like keeps trials from sharing a Spark job."""
        return CONTROLS // 2 if self.replay.tagger.whole else CONTROLS

    @functools.cached_property
    def has_udfs(self) -> bool:
        """That can be called in this process: one that ended its worker would end this too."""
        recording = self.run.recording
        is_deadly = any(_DIED.search(each.message) for each in recording.complaints.values())
        return not is_deadly and any(each.kind == "udf" for each in recording.upto(self.term))

    @functools.cached_property
    def has_outer_join(self) -> bool:
        return bool(re.search(r"Join \w*(Outer|Anti)", self.replay.plan.treeString()))

    def scan(self, function: Callable[[Iterator[Any]], Result]) -> dict[Node, Result]:
        """The outputs pass through the driver, which keeps the tags of each."""
        if self._outputs and self._outputs[0] is not None:
            return {self._node: function(iter(self._outputs[0]))}
        kept: list[Any] = []
        tags, counter = array("q"), itertools.count(1)

        def outputs() -> Iterator[Any]:
            for row, own in self.replay.stream():
                tags.extend(own)
                if next(counter) <= KEPT_OUTPUTS:
                    kept.append(row)
                yield row

        try:
            result = function(stream := outputs())
            for _ in stream:
                pass
        except SparkError as error:
            raise Uncomputable(self, error) from None
        count = next(counter) - 1
        rows = self.replay.from_hidden(
            np.array(tags).reshape(count, len(hidden(self.replay.tagged)))
        )
        if self._outputs:
            self._found[~self._node[0]] = Found(self.replay, rows)
        else:
            self._outputs = (
                kept if count <= KEPT_OUTPUTS else None,
                self.name(Found(self.replay, rows)),
            )
            self._node = -len(self._found), 0
        return {self._node: result}

    @property
    def outputs(self) -> Records:
        if not self._outputs:
            self.scan(lambda _: None)
        assert self._outputs
        return self._outputs[1]

    def values(self, outputs: Records) -> list[Any]:
        """Of some of the outputs."""
        wanted = {position for _, _, position in outputs}
        found = self.scan(lambda rows: [row for at, row in enumerate(rows) if at in wanted])
        return found[self._node]

    def name(self, found: Found) -> Records:
        self._found.append(found)
        return Records({(-len(self._found), 0): range(len(found.rows))})

    def everything(self) -> Records:
        """A record that descends from every input."""
        replay = copy.copy(self.replay)
        replay.tagger = Tagger(replay.catalyst, whole=set(self.sources), exact=False)
        return self.name(Found(replay, Rows((), np.empty((1, 0), np.int64), np.zeros(1, np.int64))))

    def inputs(self) -> Records:
        return Records().union(*(source.all for source in self.sources.values()))

    def trace(self, records: Records) -> Lineage:
        inputs, exact = records.at(*self.sources), True
        for found in self._chosen(records):
            inputs |= found.replay.origins(found.rows) | self._company(found)
            exact &= found.replay.tagger.exact
        if records and not inputs and not self._is_of_nothing(records):
            inputs, exact = self.inputs(), False  # its keys differ from one query to the next
        return Lineage(inputs, exact)

    def affected(self, inputs: Records) -> Records:
        outputs = self.outputs
        if not outputs or self.replay.tagger.whole & set(inputs.steps):
            return outputs
        reached = self._found[~self._node[0]].rows.holding(self.replay.descent(inputs))
        return Records({self._node: np.flatnonzero(reached).tolist()})

    def parts(self, records: Records, lineage: Lineage) -> Records:
        """The most extreme come first, so that the first trial is likely to have the culprit."""
        for found in self._chosen(records):
            if found.replay.tagger.whole and found.company is None:
                largest = max(map(lineage.inputs.at, lineage.inputs.steps), key=len)
                tags = numbers_of(largest)[:, None]
                rows = Rows((*largest.steps,), tags, np.zeros(len(tags), np.int64))
                return self.name(Found(found.replay, rows, lineage.inputs - largest))
            if (behind := _behind(found.replay, found.rows)) is not None:
                return self.name(replace(found, rows=_extremes_first(behind)))
        return lineage.inputs

    def stored(self, records: Records) -> bool:
        return False

    def neighbours(self, records: Records) -> Records:
        return Records()

    def foresee(self, sets: Iterable[Records], hold: Lineage | None = None) -> None:
        self._foreseen = list(itertools.islice(sets, TOGETHER))

    def trial(
        self, records: Records, variant: Variant | None = None, hold: Lineage | None = None
    ) -> FrameTrial:
        """No row is held back: a trial is what the job gives for those inputs."""
        if records not in self._trials:
            self._trials |= self._together(records, self._foreseen, self._trials)
            self._foreseen = ()
        if variant is None:
            return self._trials[records]
        if hasattr(variant, "changes"):
            return self._edited(records, cast("Mutant", variant))
        for calls, number in self.examined(records).udf_calls():
            calls.results(number, variant.adapt)  # for its probes
        return self._trials[records]

    def examined(self, records: Records) -> FrameTrial:
        """The same trial, in a batch with every small one so far: they are compared in turn."""
        if records not in self._examined:
            few = [each for each in reversed(self._trials) if len(each) <= FEW]
            self._examined |= self._together(records, few, self._examined)
        return self._examined[records]

    def describe(self, inputs: Records) -> dict[Ref, Input]:
        return self.run.describe(inputs)

    def admit(self, step: int, records: Sequence[Any]) -> Records:
        source = self.sources[step]
        assert isinstance(source, Handed)
        return source.admit(records)

    def columns(self, program: "Program") -> "Columns":
        return self._of(program)[0]

    def edits(
        self, program: "Program", site: "Site", suggested: Sequence[object], tried: Records
    ) -> "list[Edit]":
        """Another operator would escape a division by zero, and mend nothing."""
        rows = functools.partial(self._rows, tried.at(*self.sources))
        found = self._of(program)[1].edits(site, suggested, rows)
        is_sparks = self.crashing and not self.has_udfs
        return [each for each in found if not (is_sparks and each.kind in ("operator", "order"))]

    def filters(
        self, program: "Program", bad: Records, tried: Records
    ) -> "Iterable[tuple[Edit, float, Records]]":
        return self._of(program)[1].filters(bad.at(*self.sources), tried)

    def variant(self, program: "Program", *edits: "Edit") -> "Mutant | None":
        return self._of(program)[1].mutant(edits)

    def _of(self, program: "Program") -> "tuple[Columns, Mutants]":
        from .columns import Columns
        from .mutants import Mutants

        if not self._program:
            columns = Columns(program, self.run, self.term, self.symptoms)
            self._program = columns, Mutants(program, columns)
        return self._program

    def _edited(self, records: Records, mutant: "Mutant") -> FrameTrial:
        """Most edits fail their first trial. One that does not gets all the others at once."""
        known = mutant.trials.setdefault(self, {})
        if records not in known:
            is_shared = known and len(records) <= FEW
            base = self.examined(records) if is_shared else self._trials[records]
            changes = mutant.changes(base)
            if isinstance(changes, Raised):
                return FrameTrial(self, base.batch, base.number, raised=changes)
            if not changes:
                return base
            if changes.functions or not is_shared:  # a udf has been seen to end on these alone
                alone = Batch(self.run, [records], changes, self._alone(records))
                known[records] = FrameTrial(self, alone, 0)
            else:
                made = Batch(self.run, base.batch.sets, changes, base.batch)
                known |= {each: FrameTrial(self, made, at) for at, each in enumerate(made.sets)}
        return known[records]

    def _unedited(self, records: Records) -> Batch:
        """Its frames are built once, for every edit to take those that it leaves alone."""
        batch = Batch(self.run, [records])
        batch.build.rebuilder[self.term]
        return batch

    def _some_rows(self, records: Records, frame: int) -> list[Any]:
        """That a frame has for those inputs, or for the first of any where there are none."""
        records = records or self.inputs().slice(0, FEW)
        with contextlib.suppress(*SparkError):
            return list(self._alone(records).build.rebuilder[frame].take(LOOKED_AT))
        return []

    def _together(
        self, first: Records, others: Iterable[Records], known: dict[Records, FrameTrial]
    ) -> dict[Records, FrameTrial]:
        sets, size = {first: None}, len(first)
        for each in others:
            if (
                each
                and each not in known
                and len(sets) < TOGETHER
                and size + len(each) <= BATCH_ROWS
            ):
                sets[each], size = None, size + len(each)
        batch = Batch(self.run, list(sets), Changes())
        return {each: FrameTrial(self, batch, number) for number, each in enumerate(sets)}

    def _chosen(self, records: Records) -> Iterator[Found]:
        for (step, _), positions in records.positions.items():
            if step < 0:
                found = self._found[~step]
                yield replace(found, rows=found.rows[np.frombuffer(positions.to_array(), np.int64)])

    def _company(self, found: Found) -> Records:
        if found.company is not None:
            return found.company
        return Records().union(*(self.sources[step].all for step in found.replay.tagger.whole))

    def _is_of_nothing(self, records: Records) -> bool:
        """An aggregate without keys gives a row even for no rows."""
        levels = (owner for found in self._chosen(records) for owner in found.rows.owners)
        return not any(isinstance(each, Level) and each.is_keyed for each in levels)


def _behind(replay: Replay, rows: Rows) -> Rows | None:
    """The rows that went into the largest merge behind these, each with the other tags of one."""
    best: Rows | None = None
    for column, level in enumerate(rows.owners):
        if isinstance(level, Level):
            digests, first = np.unique(rows.tags[:, column], return_index=True)
            keys, entered = replay.entering(level, digests)
            others = np.delete(rows.tags[first[np.searchsorted(digests, keys)]], column, axis=1)
            owners = (*entered.owners, *rows.owners[:column], *rows.owners[column + 1 :])
            found = replace(entered, owners=owners, tags=np.hstack([entered.tags, others]))
            best = found if best is None or len(found) > len(best) else best
    return best


def _extremes_first(rows: Rows) -> Rows:
    """Then come all the rows in the order of the input, as a window needs them."""
    import pyarrow

    chosen = []
    for column in rows.values.columns if rows.values is not None else ():
        kind = column.type
        if pyarrow.types.is_primitive(kind) or pyarrow.types.is_decimal(kind):
            if pyarrow.types.is_temporal(kind):
                continue
            numbers = column.cast("double", safe=False).to_numpy()
            order, known = np.argsort(numbers), np.count_nonzero(~np.isnan(numbers))
            chosen += [
                order[:EXTREMES],
                order[max(known - EXTREMES, 0) : known + EXTREMES],
                order[-1:],
            ]
    in_order = np.argsort(rows.tags[:, 0]) if rows.owners else np.arange(len(rows))
    return replace(rows, values=None)[np.concatenate([*chosen, in_order])]
