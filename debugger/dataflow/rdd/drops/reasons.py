"""Finds out why a step of an RDD job dropped a record."""

import ast
import contextlib
import functools
import itertools
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from .....analyzer.closures import Adapter
from .....analyzer.display import show
from .....analyzer.mismatches import cleaning, normal
from .....analyzer.search.records import Records
from .....analyzer.steps import Call, Each, Join, Sort, Step
from .....analyzer.values import copied
from .....rewriter import code
from .....rewriter.edits.edit import Change, Edit
from .....rewriter.probes.recorder import Recorder
from .....rewriter.probes.spectrum import Spectrum
from .....rewriter.program import Program
from .....rewriter.sites import BRANCHES
from .....rewriter.source import Unrewritable
from .....runner.lineage.walk import Reached
from ...driver_tables import entries
from ...drops import Drop
from . import scans
from .conditions import deciding, near_misses, operation_at, truth
from .recovering import Recoverer
from .relaxed import RelaxedReplay, relaxed

_OUTER = Join("left"), Join("right"), Join("full")


@dataclass
class StepExaminer:
    program: Program
    job: Recoverer

    def drop(self, call: Call, inputs: Records) -> Drop:
        """Returns a drop at the call, with no reasons."""
        return Drop(call, next(iter(code.method_site(self.program, call)), None), inputs)

    def explained(self, step: Step, lost: Records) -> Drop:
        """Returns the drop of those records, with the reasons for the first."""
        job, first = self.job, lost.slice(0, 1)
        drop, record = self.drop(step.call, self.behind(lost).inputs), job.values(first)[lost[0]]
        crashes = (each for crash in job.run.record.crashes for each in crash.records)
        drop.crashed = any((*each.node, each.position or 0) in lost for each in crashes)
        drop.record = show(record, 120)
        drop.edits = [(edit,) for edit in self.program.call_edits(step.call) if not edit.discards]
        match step.operator:
            case Each():
                self._add_cause(drop, step, record)
                self._add_missing_sides(drop, step, first)
            case Join("anti"):
                drop.notes.append(f"The other side also has {show(record[0], 80)}.")
            case Join():
                self._add_unmatched(drop, step, lost[0][0], record[0])
            case Sort(limit=int(limit)):
                drop.notes.append(f"It keeps {limit:,}, and {drop.record} ranks below those.")
        return drop

    def behind(self, records: Records) -> Reached:
        return self.job.run.tracer.backward(self.job.stage, records)

    def probe_step(self, step: Step, record: Any) -> Spectrum:
        """Returns what the step's function does with the record."""
        run = self.job.run
        parent = run.plan[step.parents[0]]
        steps, start = relaxed([parent, step], (), {}), {(parent.id, 0): [copied(record)]}
        return self._probed(lambda adapt: RelaxedReplay(steps, start, run.shared, adapt))

    def probe_inputs(self, inputs: Records, last: int) -> Spectrum:
        """Returns what the functions up to the `last` step do with the inputs."""
        job = self.job
        return self._probed(lambda adapt: job.run.replay(job.stage, inputs, last, adapt=adapt))

    def _probed(self, work: Callable[[Adapter], object]) -> Spectrum:
        recorder = Recorder()
        with self.program.probed(recorder) as variant:
            work(variant.adapt)
        return recorder.take()

    def _add_cause(self, drop: Drop, step: Step, record: Any) -> None:
        """Adds what decided it in the step's function, and what made the record empty before."""
        program, spectrum = self.program, self.probe_step(step, record)
        if site := next(iter(spectrum.raised), None) or deciding(program, spectrum):
            role = "raised an exception" if spectrum.raised else f"for {drop.record}"
            drop.operations.append(program.operation(site, 1.0, spectrum.values(site), role))
            drop.sites = list(dict.fromkeys([site, *reversed(spectrum.ran)]))
            for pair in near_misses(program, spectrum, site):
                drop.note_near_miss(*pair)
            for table in (each for each in entries(program, spectrum) if each.is_read_by(site)):
                drop.notes.append(table.origin(program))
                drop.operations.append(program.operation(table.definition, 0.5))
        earlier = self.probe_inputs(drop.inputs.slice(0, 1), step.parents[0])
        ran = earlier.ran
        drop.sites += reversed(ran)
        if earlier.raised and _is_void(record):
            sites, role = [next(iter(earlier.raised))], "raised an exception, which was caught"
            drop.notes.append(
                f"It became {drop.record} when `{sites[0].code}` raised an exception."
            )
        elif record is None and (branches := [each for each in ran if each.kind in BRANCHES]):
            last, role = branches[-1], "made the record None"
            calls = (each for each in reversed(ran[: ran.index(last)]) if each.kind == "call")
            sites = [operation_at(earlier, last), *itertools.islice(calls, 1)]
            drop.notes.append(f"It became None because `{last.code}` was {truth(last)}.")
        else:
            return
        drop.operations += [program.operation(e, 0.9, earlier.values(e), role) for e in sites]

    def _add_missing_sides(self, drop: Drop, step: Step, lost: Records) -> None:
        """Adds the keys for which an outer join left a None, which the step then dropped."""
        for join in self.job.steps:
            if join.operator in _OUTER and join.id < step.id and join.call.method != "zip":
                for key, sides in self.job.values(
                    self.behind(lost).at(join.id).slice(0, 1)
                ).values():
                    for side, value in zip(join.parents[::-1], sides, strict=True):
                        if value is None:
                            self._add_unmatched(drop, join, side, key)

    def _add_unmatched(self, drop: Drop, join: Step, side: int, key: Any) -> None:
        other = join.parents[side == join.parents[0]]
        near = {ref: pair[0] for ref, pair in self.job.near.get((side, normal(key)), ())}
        found = {} if near else self.job.scan(other, functools.partial(scans.with_like_keys, [key]))
        near |= {(*node, at): pair[0] for node, (pairs, _) in found.items() for at, pair in pairs}
        others = [*near.values()] or [each for _, keys in found.values() for each in keys]
        for nearest in drop.note_unmatched(code.place(self.program, join.call), key, others, False):
            # Either side may have the misspelt key, so neither is a mere witness.
            drop.inputs |= self.behind(Records.of(*near).slice(0, 3)).inputs
            drop.edits[:0] = self._key_cleanings(join, key, nearest)

    def _key_cleanings(self, join: Step, key: Any, other: Any) -> Iterator[tuple[Edit, ...]]:
        """Yields edits that clean the key on the left side, on the right, and on both."""
        call, clean = code.of_call(self.program, join.call), cleaning(key, other, "pair[0]")
        if not (call and clean and isinstance(call.node.func, ast.Attribute) and call.node.args):
            return
        module, step = call.module, f"map(lambda pair: ({clean}, pair[1]))"
        sides, site = (call.node.func.value, call.node.args[0]), module.method_site(call.node)
        with contextlib.suppress(Unrewritable):
            splices = [module.followed_by(module.span(side), step) for side in sides]
            edits = tuple(Change("conversion", 1, each).at(module, site, False) for each in splices)
            yield from (edits[:1], edits[1:], edits)


def _is_void(record: Any) -> bool:
    """Returns whether the record, or a field of it, is what a function gives for nothing."""
    parts = record if isinstance(record, tuple) else (record,)
    return not parts or any(p is None or p is False or (type(p) is list and not p) for p in parts)
