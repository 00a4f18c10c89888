"""Brings each task the partitions that it reads, without a shuffle where Spark allows that."""

import functools
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from ....analyzer.steps import Concat, Node
from ...stages.stage import Stage
from . import executor
from .jvm import JavaRDD, Jvm


@dataclass(frozen=True)
class FramedRDD:
    """An RDD of frames."""

    rdd: JavaRDD
    partitions: int
    placed: bool = False  # as a shuffle's output is, so that it can stand beside another
    ordered: bool = True
    depth: int = 0  # stages since the last shuffle


def wire(jvm: Jvm, stage: Stage, sources: dict[int, FramedRDD]) -> FramedRDD:
    """Returns an RDD whose partitions hold what the tasks need of `sources`, by fed step."""
    count = stage.partitions
    sources = {step: source for step, source in sources.items() if source.partitions}
    if not sources or not count:
        return FramedRDD(jvm.blank(count), count, placed=True)
    depth = max(source.depth for source in sources.values())
    needs = needs_of(stage, range(count))
    targets: dict[int, dict[int, list[int]]] = {step: defaultdict(list) for step in sources}
    for task, nodes in enumerate(needs):
        for step, partition in nodes:
            targets[step][partition].append(task)
    in_place = {
        step: source
        for step, source in sources.items()
        if source.partitions == count and all(to == [at] for at, to in targets[step].items())
    }
    if len(sources) == len(in_place) == 1:
        return in_place.popitem()[1]
    if runs := _end_to_end(jvm, needs, sources):
        return FramedRDD(jvm.end_to_end(runs), count, ordered=False, depth=depth)
    beside = [
        source.rdd if source.placed and step in in_place else _moved(jvm, source, to, count)
        for step, source in sources.items()
        if (to := dict(targets[step]))
    ]
    rdd = jvm.side_by_side(beside or [jvm.blank(count)])
    return FramedRDD(rdd, count, placed=True, ordered=False, depth=depth)


def needs_of(stage: Stage, tasks: Iterable[int]) -> list[list[Node]]:
    if any(isinstance(step.operator, Concat) for step in stage.steps.values()):
        return list(map(stage.needs, tasks))
    fed = list(filter(stage.is_fed, stage.steps))
    return [[(step, task) for step in fed] for task in tasks]


def cut(jvm: Jvm, source: FramedRDD) -> FramedRDD:
    """Returns the same frames behind a shuffle, so that a task no longer carries their history."""
    same = {partition: [partition] for partition in range(source.partitions)}
    rdd = _moved(jvm, source, same, source.partitions)
    return FramedRDD(rdd, source.partitions, placed=True, ordered=False)


def _moved(jvm: Jvm, source: FramedRDD, targets: dict[int, list[int]], count: int) -> JavaRDD:
    return jvm.shuffled(jvm.mapped(source.rdd, functools.partial(executor.move, targets)), count)


def _end_to_end(jvm: Jvm, needs: list[list[Node]], sources: dict[int, FramedRDD]) -> list[JavaRDD]:
    """Returns the RDDs of a union, in order, with blanks for the tasks that read files."""
    runs: list[JavaRDD] = []
    task = 0
    while task < len(needs):
        if not needs[task]:
            length = next((n for n, each in enumerate(needs[task:]) if each), len(needs) - task)
            runs.append(jvm.blank(length))
        else:
            step = needs[task][0][0]
            length = sources[step].partitions
            if needs[task : task + length] != [[(step, at)] for at in range(length)]:
                return []
            runs.append(sources[step].rdd)
        task += length
    return runs
