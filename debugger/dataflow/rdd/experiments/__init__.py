"""Experiments on a job of RDDs, which call its functions in this process."""

from collections.abc import Callable, Generator, Iterator
from typing import Any

from .....analyzer.detectors import observations
from .....analyzer.logical.nodes import LogicalPlan
from .....analyzer.logical.rdd import lift_steps
from . import conditions, failures, lines, loops, matches, ordering, reducers, repeats, sharing
from .pipeline import calling_functions
from .sampling import Sampler

_EXPERIMENTS: dict[type, Callable[[Sampler], Iterator[observations.Observation]]] = {
    observations.Accumulation: repeats.accumulations,
    observations.Comparisons: ordering.comparisons,
    observations.Disjunction: conditions.disjunctions,
    observations.HeaderLines: lines.header_lines,
    observations.JoinCounts: matches.join_counts,
    observations.JoinSide: failures.join_sides,
    observations.Lookups: failures.table_lookups,
    observations.LoopVariable: loops.loop_variables,
    observations.ObjectChange: sharing.object_changes,
    observations.QuotedSeparators: lines.quoted_separators,
    observations.Randomness: repeats.randomness,
    observations.Reducer: reducers.reducers,
}


class RddExperiments(Sampler):
    def observe(self, kind: type) -> Generator[Any, None, None]:
        if kind in _EXPERIMENTS:
            with calling_functions(self.run):
                yield from _EXPERIMENTS[kind](self)

    def plan(self, step: int) -> LogicalPlan:
        stage = self.stage_of[step] if self.stage is None else self.stage
        if (root := self.run.record.stages[stage].root) not in self.plans:
            steps = self.run.plan.reach(root, self.plans.__contains__)
            lift_steps([each for each in steps if each.id not in self.plans], self.plans)
        return self.plans[root]

    def nodes(self) -> Iterator[LogicalPlan]:
        for step in self.stage_of:
            self.plan(step)
        # A step's own node, or the one below it, as where `top` sorts and then limits.
        return iter(dict.fromkeys(e for node in self.plans.values() for e in (*node.inputs, node)))
