"""The search for dropped rows over Spark Connect, which opens a gate by editing its call."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Set
from typing import Any

from .....analyzer.evidence import joins
from .....analyzer.evidence.tables import UNKNOWN, Row, frozen, value_of
from .....analyzer.logical.expressions import Expression
from .....analyzer.logical.nodes import Filter, JoinOn, JoinType, Limit, Scan
from .....analyzer.oracles.wanted import Wanted
from .....analyzer.search.budget import Budget
from .....analyzer.search.records import Records
from .....rewriter.program import Program
from .....rewriter.relational.locating import Values
from .....runner.dataframe.rebuild import Changes
from ...drops import Drop
from ...interactive import Interactive
from ..drops.reasons import TRACED
from ..drops.search import FrameDropSearch, OpenGates
from .gates import Gate, gates_of, opening
from .lineage import Links
from .trial import LinkedTrials, keys_of

TRIED = 3  # sets of dropped rows, before all of them are taken
UNLISTED = "Over Spark Connect, the input is too large for the dropped rows to be listed."


class LinkedDropSearch(FrameDropSearch[OpenGates]):
    def __init__(
        self,
        dataflow: Interactive,
        trials: LinkedTrials,
        whole: Callable[[], Links] | None,
        rows_of: Callable[[Records], list[Row]],
        wanted: Wanted,
        program: Program,
        budget: Budget,
    ) -> None:
        """`whole` links all the job's rows, if they are few, and `rows_of` finds outputs there."""
        super().__init__(dataflow, trials.run, wanted, program, budget)
        self._trials, self._whole, self._rows_of = trials, whole, rows_of
        self._gates = list(gates_of(dataflow.plan))

    def cut_off(self) -> Drop | None:
        node = self._dataflow.plan
        while len(node.inputs) == 1 and not isinstance(node, Limit):
            node = node.inputs[0]
        changes = opening(self._run.recording, [node]) if isinstance(node, Limit) else None
        if not (changes and (found := self._wanted_among(self._stream(changes)))):
            return None
        inputs = Records()
        if self._whole:
            links = self._whole()
            inputs = links.origins(_likest(links.tables[node].lost(0), found[1])[0][:1])[0]
        drop = self._drop_at(node.step, inputs.slice(0, TRACED))
        drop.outputs = found[1]
        return drop

    def null_padded(self, inputs: Records, outputs: Records) -> list[Drop]:
        return super().null_padded(inputs, outputs) if self._whole else []

    @property
    def _gate_steps(self) -> list[int]:
        return [each.node.step for each in self._gates]

    @property
    def _sees_every_gate(self) -> bool:
        has_subqueries = any(each.subqueries for each in self._dataflow.plan.walk())
        return not has_subqueries and all(opening(self._run.recording, [e]) for e in self._gates)

    def _rows_at(
        self, gate: int, outputs: Records | None = None, inputs: Records | None = None
    ) -> "_Gated":
        links, chosen = self._whole() if self._whole else None, None
        if links and outputs and inputs:
            chosen = links.behind(self._rows_of(outputs))[0]
            chosen &= links.ahead(links.rows_of(inputs), set())
        return _Gated(self._gates[gate], links, chosen)

    def _open(self, gates: tuple[int, ...]) -> OpenGates | None:
        changes = self._opening(gates)
        found = self._wanted_among(self._stream(changes)) if changes else None
        return OpenGates(gates, *found[1:]) if found else None

    def _dropped_by(self, opened: OpenGates) -> Drop | None:
        """Takes the dropped rows that are most like the outputs, if those are enough for one."""
        gate = self._gates[opened.gates[0]]
        if not self._whole:
            drop = self._drop_at(gate.node.step, Records())
            drop.is_counted, drop.notes = False, [UNLISTED]
            return drop
        links, changes = self._whole(), self._opening(opened.gates)
        lost = _Gated(gate, links, None).all_lost()
        kept = self._dataflow.inputs() - links.origins(lost)[0]
        kept |= links.origins(links.tables[gate.node].rows)[0]
        for rows in _likest(lost, opened.outputs)[:TRIED]:
            assert changes
            if self._wanted_among(self._stream(changes, kept | links.origins(rows)[0])):
                return self._examiner(_Gated(gate, links, set(rows))).dropped()
        return self._examiner(_Gated(gate, links, None)).dropped()

    def _opening(self, gates: tuple[int, ...]) -> Changes | None:
        return opening(self._run.recording, [self._gates[each] for each in gates])

    def _stream(
        self, changes: Changes, inputs: Records | None = None
    ) -> Iterator[tuple[Any, None]]:
        if inputs is None and self._whole:
            inputs = self._dataflow.inputs()
        build = self._run.whole if inputs is None else self._run.alone(inputs)
        for row in build.edited(changes).rebuilder[self._term].toLocalIterator():
            yield row, None


class _Gated:
    def __init__(self, gate: Gate, links: Links | None, chosen: Set[Row] | None) -> None:
        """Without `links`, no row is known. Only the `chosen` count, if they are given."""
        self.kind, self.step = gate.kind, gate.node.step
        self.how: JoinType = gate.node.how if isinstance(gate.node, JoinOn) else "inner"
        self.node = gate.node if isinstance(gate.node, Filter | JoinOn) else None
        self._links, self._chosen = links, chosen
        self._table = links.tables[gate.node] if links else None

    def all_lost(self) -> list[Row]:
        sides = range(len(self._table.inputs)) if self._table else ()
        return [each for side in sides for each in self._lost(side)]

    def failing(self, limit: int) -> list[Row]:
        return self._lost(0)[:limit]

    def dropped(self, side: int, limit: int) -> tuple[list[Row], list[Any]]:
        rows = self._lost(side)[:limit]
        return rows, self._keys(side, rows)

    def entering(self, side: int, limit: int) -> tuple[list[Row], list[Any]]:
        rows = self._table.inputs[side].rows[:limit] if self._table else []
        return rows, self._keys(side, rows)

    def sources(self, side: int) -> list[int]:
        nodes = self._table.node.inputs[side].walk() if self._table else ()
        return [each.step for each in nodes if isinstance(each, Scan)]

    def origins(self, rows: list[Row], positions: list[int]) -> Records:
        assert self._links
        return self._links.origins(rows[at] for at in positions)[0]

    def values(self, rows: list[Row], parts: list[Expression]) -> list[tuple[int, Values]]:
        found = ({part: value_of(row, part) for part in parts} for row in rows)
        return [
            (at, {k: v for k, v in e.items() if v is not UNKNOWN}) for at, e in enumerate(found)
        ]

    def _lost(self, side: int) -> list[Row]:
        """Those that an outer join kept without a match count as lost too."""
        if not (table := self._table) or (self.how in ("semi", "anti") and side):
            return []
        rows = table.lost(side)
        if self.kind == "join":
            rows += [
                e for row in table.rows if joins.lacks(row, 1 - side) for e in row.parents[side]
            ]
        return [each for each in rows if self._chosen is None or each in self._chosen]

    def _keys(self, side: int, rows: list[Row]) -> list[Any]:
        """Returns none if the join requires no equality, or if some key is not known."""
        if not (self._table and (pairs := joins.key_pairs(self._table))):
            return []
        keys = keys_of(self._table, side, [each[side] for each in pairs])
        by_row = dict(zip(self._table.inputs[side].rows, keys, strict=True))
        found = [tuple(str(v) if type(v) in (list, dict) else v for v in by_row[e]) for e in rows]
        is_known = not any(UNKNOWN in each for each in found)
        return [each if len(each) > 1 else each[0] for each in found] if is_known else []


def _likest(rows: list[Row], outputs: dict[int, Any]) -> list[list[Row]]:
    """Groups the rows by how many values they share with some output, the most first."""
    wanted = [Counter(map(frozen, each)) for each in outputs.values()]
    groups = defaultdict(list)
    for row in rows:
        own = Counter(frozen(each) for each in row.cells if each is not None)
        groups[max(((own & each).total() for each in wanted), default=0)].append(row)
    return [groups[each] for each in sorted(groups, reverse=True)] or [[]]
