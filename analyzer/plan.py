"""The plan: a DAG of every step that a job has frozen so far."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

import networkx as nx

from .closures import Closure
from .steps import Call, Concat, Fetch, Operator, Route, Step, Text


class Plan:
    def __init__(self) -> None:
        self.graph: nx.DiGraph[int] = nx.DiGraph()
        self._known: dict[tuple[object, ...], Step] = {}

    def add(
        self,
        operator: Operator,
        parents: Sequence[Step],
        call: Call,
        closure: Closure | None = None,
        partitions: int | None = None,
    ) -> Step:
        """Returns the step for these arguments, which is new only if a captured value changed."""
        parent_ids = tuple(parent.id for parent in parents)
        identity = (operator, parent_ids, call, closure)
        if identity not in self._known:
            if partitions is None:
                partitions = _partitions(operator, parents)
            step = Step(len(self.graph), operator, parent_ids, partitions, call, closure)
            self.graph.add_node(step.id, step=step)
            self.graph.add_edges_from((parent, step.id) for parent in parent_ids)
            self._known[identity] = step
        return self._known[identity]

    def replace(self, step: int, call: Call, parents: Sequence[int]) -> None:
        """Gives a step another call, and other parents, whose ids are less than its own."""
        self.graph.remove_edges_from(list(self.graph.in_edges(step)))
        self.graph.add_edges_from((parent, step) for parent in parents)
        self.graph.nodes[step]["step"] = replace(self[step], call=call, parents=tuple(parents))

    def __getitem__(self, step: int) -> Step:
        found: Step = self.graph.nodes[step]["step"]
        return found

    def __iter__(self) -> Iterator[Step]:
        return (self[step] for step in self.graph)

    def upto(self, step: int) -> list[Step]:
        """Returns the step and all that it is computed from, parents first."""
        return [self[each] for each in sorted({step, *nx.ancestors(self.graph, step)})]

    def reach(self, step: int, is_last: Callable[[int], bool]) -> list[Step]:
        """Like `upto`, but goes no further back than the steps that `is_last` picks."""
        view = nx.subgraph_view(self.graph, filter_edge=lambda _, child: not is_last(child))
        return [self[each] for each in sorted({step, *nx.ancestors(view, step)})]


def _partitions(operator: Operator, parents: Sequence[Step]) -> int:
    match operator, parents:
        case Text(splits), _:
            return len(splits)
        case Concat(pieces), _:
            return len(pieces)
        case Fetch(), [Step(operator=Route(buckets=buckets))]:
            return buckets
    return parents[0].partitions
