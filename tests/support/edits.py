"""Runs a job, then an edited one in the same store, and compares it with a fresh run."""

import random
from typing import NamedTuple

from support.runs import outputs, stored, traced


class Result(NamedTuple):
    outputs: dict
    lineage: dict
    record: object

    @property
    def rules(self):
        return {rule for each in self.record.reuse if each.tasks for rule in each.rules}

    @property
    def kinds(self):
        return {each.kind for each in self.record.reuse if each.tasks}


def write_rows(path, count=600, seed=0, mode="w"):
    """Lines such as `k17 Red 42`."""
    draw = random.Random(seed)
    colours = ["red", "Red", "blue", "green"]
    with path.open(mode) as file:
        for _ in range(count):
            print(f"k{draw.randrange(40)}", draw.choice(colours), draw.randrange(99), file=file)


def rewrite(path, *splices):
    """Each is a line's index, how many to delete there, and the lines to insert."""
    lines = path.read_text().splitlines()
    for at, deleted, inserted in splices:
        lines[at : at + deleted] = inserted
    path.write_text("".join(f"{line}\n" for line in lines))


def result(folder, body, **options):
    with stored(folder, body, workers=1, **options) as (run, stage):
        found = outputs(run, stage) if run.record.actions[-1].finished else {}
        lines = {
            ref: [line[1:] for line in run.inputs(stage, traced(run, stage, ref).inputs)]
            for ref in list(found)[:3]
        }
        return Result({ref: repr(each) for ref, each in found.items()}, lines, run.record)


def after_edit(folder, before, after, change=lambda: None):
    """The second run, once it is seen to equal a fresh one in outputs, order and lineage."""
    with stored(folder, before, workers=1):
        pass
    change()
    reused, fresh = result(folder, after), result(folder, after, reuse=False)
    assert not fresh.record.reuse
    assert reused.record.status == fresh.record.status
    assert reused.outputs == fresh.outputs
    assert reused.lineage == fresh.lineage
    return reused
