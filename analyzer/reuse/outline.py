"""A plan as fingerprints, which is what two runs are compared by."""

import dataclasses
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

import networkx as nx

from ..expressions import body_of, reduction
from ..steps import Call, Combine, Each, Given, Opaque, Operator, Split, Step, Text
from .fingerprints import digest
from .functions import FunctionFacts
from .laziness import Laziness


@dataclass(frozen=True)
class OutlineStep:
    """What is known of one step."""

    id: int
    operator: Operator
    parents: tuple[int, ...]
    partitions: int
    call: Call
    facts: FunctionFacts
    reduction: int | tuple[int, ...] | None  # of a Combine that starts from the first value
    own: str  # the fingerprint of what it does, whichever files it reads
    deep: str | None  # and of all before it, inputs too; None after anything in doubt
    skeleton: str  # the same without the element-wise steps, which an edit may be pushed past
    is_lazy: bool  # a later step might change its records by merely reading them


class Outline:
    def __init__(self) -> None:
        self.graph: nx.DiGraph[int] = nx.DiGraph()
        self.versions: dict[str, str] = {}  # of the input files, by URL

    def inputs(self, splits: Iterable[Split], version: str | None = None) -> list[object]:
        """Returns what identifies the splits, in their file's current version or in `version`."""
        return [
            vars(split)
            | {"name": "", "modified": 0, "version": version or self.versions[split.url]}
            for split in splits
        ]

    def add(self, step: Step, facts: FunctionFacts) -> None:
        operator, parents = step.operator, [self[parent] for parent in step.parents]
        settings: Operator = operator
        inputs: list[object] = []
        if isinstance(operator, Text):
            settings = dataclasses.replace(operator, splits=())
            inputs = self.inputs(operator.splits)
        own = digest(None if isinstance(settings, Given) else settings, facts.digest)
        deep = None
        if not facts.doubt and all(parent.deep for parent in parents):
            deep = digest(own, inputs, [parent.deep for parent in parents])
        skeletons = [parent.skeleton for parent in parents]
        skeleton = skeletons[0] if isinstance(operator, Each) else digest(own, inputs, skeletons)
        reduces = None
        if isinstance(operator, Combine) and step.closure and not facts.creates:
            reduces = reduction(body_of(step.closure.expressions[-1], "a, b"))
        is_flat = isinstance(operator, Opaque) or getattr(operator, "kind", "") == "flat"
        is_lazy = facts.laziness > (Laziness.RESULT if is_flat else Laziness.NONE)
        is_lazy |= any(parent.is_lazy for parent in parents)
        shape = step.id, operator, step.parents, step.partitions, step.call
        known = OutlineStep(*shape, facts, reduces, own, deep, skeleton, is_lazy)
        self.graph.add_node(step.id, known=known)
        self.graph.add_edges_from((parent, step.id) for parent in step.parents)

    def __getitem__(self, step: int) -> OutlineStep:
        known: OutlineStep = self.graph.nodes[step]["known"]
        return known

    def __len__(self) -> int:
        return len(self.graph)

    def upto(self, step: int) -> list[OutlineStep]:
        return [self[each] for each in sorted({step, *nx.ancestors(self.graph, step)})]

    def shared_state(self, step: int) -> set[str]:
        """Returns the variables that one step up to this may change, and another may read."""
        facts = [known.facts for known in self.upto(step)]
        holders = Counter(name for each in facts for name in each.held)
        return {name for each in facts if each.mutates for name in each.held if holders[name] > 1}

    def run_ending_at(self, step: int) -> tuple[OutlineStep, list[OutlineStep]]:
        """Returns the element-wise steps up to this one, and the step that they start from."""
        run, known = [], self[step]
        while isinstance(known.operator, Each):
            run.append(known)
            known = self[known.parents[0]]
        return known, run[::-1]
