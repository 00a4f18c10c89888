"""One partition of one stage, from the blocks that it reads to those that it writes."""

import contextlib
import dataclasses
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

import numpy as np

from ...analyzer.closures import Namespaces
from ...analyzer.errors import Refusal
from ...analyzer.steps import Concat, Each, Fetch, Given, Node, Step, Stored, Text
from ..inputs import lines_before, read_lines, read_split
from ..lineage.files import Lines, TaskLineage
from ..lineage.links import Slice
from .batches import Batch, Pairs, as_list
from .blocks import pack, unpack
from .live.answers import RecordOrigin
from .live.fatal import FatalRecords
from .live.watching import Watching
from .operators import OPERATORS
from .operators.fused import fused, run_ending_at
from .operators.opaque import Cursor
from .operators.shuffle import fetch, route
from .running import Running, dry_run, working
from .scope import TRAPPED, Halt, TaskScope
from .spill import weigh
from .stage import Block, Stage, Summary, Supply, TaskReport, parent_nodes

# Records seldom form cycles, and the default has the collector walk every batch many times.
COLLECT_AFTER = (200_000, 20, 50)
SUMMARY_BYTES = 64 << 20  # for all the partitions of a step, as they weigh in memory


class Task(TaskScope):
    def __init__(
        self,
        stage: Stage,
        partition: int,
        supply: Supply,
        live: Mapping[int, tuple[Any, ...]] | None = None,
    ) -> None:
        """`live` holds, by step, functions to use in place of the frozen ones."""
        super().__init__(stage.settings, TaskReport(stage.id, partition))
        self.stops_short = stage.limit is not None
        self.stage, self.partition, self.supply = stage, partition, supply
        self.live = live or {}
        self.error: BaseException | None = None  # what stopped it
        self._lines: dict[Node, list[tuple[int, int]]] = {}
        channel = self.settings.channel
        watched = self.settings.is_watched and not self.settings.quiet
        self.watching = Watching(channel, stage.id) if channel and watched else None

    def blocks(self) -> Iterator[Block]:
        """Runs the task. The report is complete once this ends."""
        if not self.fatal_records and (fatal_records := FatalRecords.at(self.settings.channel)):
            self._find_fatal_records(fatal_records)
        root, context = self.stage.steps[self.stage.root], Running(*self._name, self.supply.shared)
        quiet = dry_run if self.settings.quiet else contextlib.nullcontext
        with working(context), quiet(), self._reporting(), self._inspected():
            if self.stage.routes:
                batches = self._batches((root.parents[0], self.partition), {})
                for bucket, pairs in route(self, root, self.partition, batches):
                    yield bucket, self._pack(root, (self.partition, pairs))
            elif self.stage.consumer:
                yield 0, pack([self._consume(root, self.stage.consumer.thaw()[0])])
            else:
                for batch in self._outputs():
                    yield 0, self._pack(root, as_list(batch))
        if context.updates:
            self.report.updates = pack(context.updates)

    def records(self) -> list[Any]:
        """Runs the task in the driver."""
        with self._reporting():
            return [record for batch in self._outputs() for record in batch]
        return []

    def functions(self, step: Step) -> tuple[Any, ...]:
        return self.live.get(step.id) or super().functions(step)

    def origin(self, node: Node, position: int) -> RecordOrigin | None:
        positions = np.array([position])
        while not isinstance(text := self.stage.steps[node[0]].operator, Text):
            links = [(p, k() if callable(k) else k) for c, p, k in self._links if c == node]
            found = [(p, at) for p, link in links if len(at := link.backward(positions))]
            if self.stage.is_fed(node[0]) or len(found) != 1 or len(found[0][1]) != 1:
                return None
            node, positions = found[0]
        split, (offsets, counts) = text.splits[node[1]], np.array(self._lines[node]).T
        line = lines_before(split) + int(positions[0]) + 1
        return RecordOrigin(split.name, line, next(read_lines(split, offsets, counts, positions)))

    def _find_fatal_records(self, fatal_records: FatalRecords) -> None:
        if fatal_records.suspects.isdisjoint(step.call.id for step in self.stage.steps.values()):
            return
        # An engine may hand its blocks over only once.
        blocks = {
            node: list(self.supply.blocks(*node)) for node in self.stage.needs(self.partition)
        }
        self.supply, self.fatal_records = HeldSupply(blocks, self.supply.shared), fatal_records
        settings = dataclasses.replace(self.settings, lineage=None, quiet=True)
        stage = dataclasses.replace(self.stage, settings=settings, consumer=None)

        def try_task() -> None:
            probe = Task(stage, self.partition, self.supply)
            probe.fatal_records = fatal_records
            deque(probe.blocks(), 0)

        fatal_records.find_for_task(try_task)

    @property
    def _name(self) -> tuple[int, int]:
        return self.stage.id, self.partition

    def _inspected(self) -> contextlib.AbstractContextManager[None]:
        inspection = self.stage.inspection
        return inspection(self.report.observed) if inspection else contextlib.nullcontext()

    @contextlib.contextmanager
    def _reporting(self) -> Iterator[None]:
        started = time.perf_counter()
        try:
            yield
        except Halt as halt:
            self.halted(halt)
            self.error = halt.error
        self.file_skips()
        if self.watching:
            self.watching.close()
        worked = self.report.crashes or any(self.report.counts.values())
        if self.settings.lineage and worked and not self.report.patched:
            self.report.traced = True
            lines = {
                node: Lines(*np.array(batches, np.int64).reshape(-1, 2).T)
                for node, batches in self._lines.items()
            }
            TaskLineage(self.edges(), lines).save(self.settings.lineage, *self._name)
        self.report.seconds = time.perf_counter() - started

    def _pack(self, root: Step, payload: Any) -> bytes:
        try:
            return pack(payload)
        except Exception as error:  # such as a generator among the results
            self.stop(root, (root.id, self.partition), None, None, error)

    def _consume(self, root: Step, consumer: Any) -> Any:
        cursor = Cursor(self._outputs())
        try:
            return consumer(self.partition, cursor.records)
        except TRAPPED as error:
            cursor.raise_upstream()
            self.stop(root, (root.id, self.partition), *cursor.last(), error)

    def _outputs(self) -> Iterator[Batch]:
        wanted = self.stage.limit
        for batch in self._batches((self.stage.root, self.partition), {}, wanted):
            if wanted is not None and (wanted := wanted - len(batch)) <= 0:
                yield as_list(batch)[: wanted or None]
                return
            yield batch

    def _batches(
        self, node: Node, namespaces: Namespaces, limit: int | None = None
    ) -> Iterator[Batch]:
        batches = self._patched(node)
        if batches is None:
            batches = self._compute(self.stage.steps[node[0]], node[1], namespaces, limit)
        if node[0] in self.stage.summaries and self.stage.limit is None:
            batches = self._summarised(node, batches)
        count = self.report.counts[node] = 0
        for batch in batches:
            count = self.report.counts[node] = count + len(batch)
            for watcher in self.watching.watchers(node) if self.watching else ():
                watcher.scan(batch)
            if len(batch):
                yield batch
        if limit is None or count < limit:
            self.report.complete.add(node)

    def _compute(
        self, step: Step, partition: int, namespaces: Namespaces, limit: int | None
    ) -> Iterable[Batch]:
        node = (step.id, partition)
        match step.operator:
            case Text() as text:
                return self._read(text, node)
            case Fetch():
                return fetch(self, step, partition, map(unpack, self.supply.blocks(*node)))
            case Given() | Stored():
                for parent in step.parents:
                    self.link(node, (parent, partition), Slice())
                return map(unpack, self.supply.blocks(*node))
            case Each():
                summaries = self.stage.summaries
                steps = run_ending_at(step, self.stage.steps, lambda at: at not in summaries)
                self.namespaces.update({member.id: namespaces for member in steps})
                source = self._batches((steps[0].parents[0], partition), namespaces)
                return fused(self, steps, partition, source, limit)
        self.namespaces[step.id] = namespaces
        # What is united or joined was frozen earlier, with globals of its own.
        apart = isinstance(step.operator, Concat) or len(step.parents) > 1
        parents = parent_nodes(step, partition)
        inputs = [self._batches(parent, {} if apart else namespaces) for parent in parents]
        return OPERATORS[type(step.operator)](self, step, partition, inputs)

    def _patched(self, node: Node) -> Iterable[Batch] | None:
        if node not in self.stage.patches:
            return None
        try:
            batches, entered = self.stage.patches[node](self.stage, node)
        except Refusal as refusal:
            self.report.unpatched = str(refusal)
        except Halt:  # the task itself will report it
            self.report.unpatched = "a record crashes"
        except OSError:
            self.report.unpatched = "the earlier result is no longer in the store"
        else:
            self.report.patched = True
            if entered is not None:
                self.report.counts[self.stage.steps[node[0]].parents[0], node[1]] = entered
            return batches
        return None

    def _summarised(self, node: Node, batches: Iterable[Batch]) -> Iterator[Batch]:
        summary, room = Summary(), SUMMARY_BYTES // self.stage.steps[node[0]].partitions
        for batch in batches:
            if room > 0 and (room := room - weigh(records := as_list(batch))) > 0:
                try:
                    summary.blocks.append(pack(records))  # now, before a later step changes them
                except Exception:
                    room = 0
            yield batch
        table = self.tables.get((self.stage.summaries[node[0]], node[1]))
        if room > 0 and table is not None:
            summary.ranks = table.ranks
            self.report.summaries[node] = summary

    def _read(self, text: Text, node: Node) -> Iterator[Batch]:
        batches = self._lines[node] = []
        for offset, lines in read_split(text.splits[node[1]], text.unicode):
            if offset >= self.stage.checkpoints.get(node[1], offset + 1):
                self._checkpoint(offset)
            batches.append((offset, len(lines)))
            yield lines

    def _checkpoint(self, offset: int) -> None:
        """Packs the fold so far as a block of the shuffle, which will say if it does not pickle."""
        if not self.report.checkpoint:
            keys, values = self.fold()
            with contextlib.suppress(Exception):
                pairs = Pairs(keys, values, ranks=np.arange(len(keys)))
                self.report.checkpoint = offset, pack((self.partition, pairs))


@dataclasses.dataclass
class HeldSupply:
    """A task's blocks, all in memory."""

    held: dict[Node, list[bytes]]
    shared: Callable[[int], bytes]

    def blocks(self, step: int, partition: int) -> list[bytes]:
        return self.held[step, partition]
