"""Replays in which some steps let every record through. They also run on the workers."""

import dataclasses
import functools
import itertools
import time
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from .....analyzer.closures import Adapter, Closure
from .....analyzer.oracles.wanted import Match, Wanted
from .....analyzer.search.records import Records, Ref
from .....analyzer.steps import Concat, Each, Group, Join, Node, Sample, Sort, Step
from .....runner.replay.replay import RddReplay
from .....runner.stages.running import running

Start = dict[Node, list[Any]]
StandIns = Mapping[int, tuple[list[Any], list[Any]]]  # by join: values for a side that has none
CHUNK = 4096
ENOUGH = 200  # records of a partition


def can_relax(step: Step) -> bool:
    match step.operator:
        case Each("filter") | Sample() | Sort(limit=int()):
            return True
        case Join(how):
            return how != "full"
    return False


def relaxed(steps: Sequence[Step], which: Collection[int], stand_ins: StandIns) -> list[Step]:
    """Returns the steps with `which` relaxed. Ids are spread out, as a join becomes two steps."""
    found = []
    for step in steps:
        parents = tuple(map(_spread, step.parents))
        new = dataclasses.replace(step, id=_spread(step.id), parents=parents)
        match step.operator if step.id in which else None:
            case Each() | Sample() | Sort():
                new = dataclasses.replace(new, operator=Each("map", "x"), closure=None)
            case Join("anti"):
                lefts = Concat(tuple(((0, part),) for part in range(step.partitions)))
                new = dataclasses.replace(new, operator=lefts, parents=parents[:1])
            case Join():
                found.append(dataclasses.replace(new, id=new.id - 1, operator=Group()))
                pairing = Closure.freeze(
                    functools.partial(_pairs, stand_ins.get(step.id, ([], [])))
                )
                flat = Each("flat", "f(x[1])", "(x[0], y)")
                new = Step(new.id, flat, (new.id - 1,), step.partitions, step.call, pairing)
        found.append(new)
    return found


def _pairs(stand_ins: tuple[list[Any], list[Any]], sides: Sequence[list[Any]]) -> Iterator[Any]:
    filled = (own or [None, *other[:1]] for own, other in zip(sides, stand_ins, strict=True))
    return itertools.product(*filled)


def _spread(step: int) -> int:
    return 2 * step + 1


class RelaxedReplay:
    """A replay of `relaxed` steps, from records at any steps, whether or not the run had them."""

    def __init__(
        self,
        steps: Sequence[Step],
        start: Start,
        shared: Callable[[int], bytes],
        adapt: Adapter | None = None,
    ) -> None:
        begun = {
            (_spread(step), partition): (np.arange(len(values)), values)
            for (step, partition), values in start.items()
        }
        self.replay = RddReplay(steps, begun, lambda _: [], shared, adapt=adapt)

    def at(self, step: int) -> list[Any]:
        return list(self.replay.at(_spread(step)).values())

    def reached(self, wanted: Wanted) -> dict[Ref, Match]:
        outputs = self.replay.outputs
        refs = list(outputs)
        return {refs[each.position]: each for each in wanted.among(list(outputs.values()))}

    def origins(self, outputs: Collection[Ref]) -> Records:
        """Returns the records that these came from, named by their places in the start."""
        found = self.replay.backward(Records.of(*outputs)).inputs.positions
        return Records({(step // 2, partition): at for (step, partition), at in found.items()})


def seek(
    steps: list[Step],
    source: int,
    wanted: Wanted,
    until: float,
    partition: int,
    records: Iterator[Any],
) -> tuple[list[int], bool]:
    """Returns the positions of records that make a wanted output, and whether all were tried."""
    task, found, passed = running.get(), list[int](), 0
    assert task
    while len(found) < ENOUGH and (chunk := list(itertools.islice(records, CHUNK))):
        if time.time() > until:
            return found, False
        size = len(chunk)
        replay = RelaxedReplay(steps, {(source, partition): chunk}, task.shared)
        found += [passed + at for _, _, at in replay.origins(replay.reached(wanted))]
        passed += size
    return found[: 10 * ENOUGH], True
