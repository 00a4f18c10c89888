"""The search for dropped records in a job that is written with RDDs."""

import ast
import functools
from collections.abc import Iterator
from dataclasses import replace

from .....analyzer.mismatches import cleaning, near_match, normal
from .....analyzer.oracles.wanted import keyed
from .....analyzer.search.records import Records, Ref
from .....analyzer.steps import Each, Join, Step
from .....rewriter import code
from .....rewriter.edits.edit import Edit
from .....rewriter.program import Program
from ...drops import MOST_TRIED, Drop, DropSearch, EmptyStep
from . import scans
from .branches import forced_branch
from .conditions import deciding, near_misses
from .reasons import StepExaminer
from .recovering import Recoverer, Recovery
from .relaxed import can_relax

TRACED = 20  # dropped records whose inputs are listed
PROBED = 100  # records of a step that let none through


class RddDropSearch(DropSearch):
    def __init__(self, program: Program, job: Recoverer) -> None:
        self._program, self._job, self._examiner = program, job, StepExaminer(program, job)

    @property
    def trials(self) -> int:
        return self._job.trials

    @property
    def is_thorough(self) -> bool:
        return self._job.is_thorough

    def confirmed(self) -> Drop | None:
        if not (found := self._job.recoveries()):
            return forced_branch(self._examiner)
        best, *others = found
        drop = self._of_partner(best) or self._explained(best)
        rivals = [self._explained(e) for e in others if len(e.later) == len(best.later)]
        rivals += filter(None, [None if drop.is_near_miss else forced_branch(self._examiner)])
        drop.rivals = [*drop.rivals, *(each for each in rivals if each.call != drop.call)]
        return drop

    def cut_off(self) -> Drop | None:
        job, run = self._job, self._job.run
        calls = (action.call for action in run.record.actions if action.stage == job.stage)
        call = next((each for each in calls if each.method in ("take", "first")), None)
        if not (call and job.wanted.is_portable):
            return None
        look = functools.partial(scans.matching, job.wanted)
        found = run.scan(job.stage, look, job.root, whole=True)
        if not (outputs := {n: record for each in found.values() for n, record in each.items()}):
            return None
        return replace(self._examiner.drop(call, job.mentions.slice(0, TRACED)), outputs=outputs)

    def mentioning(self) -> Drop | None:
        job, examiner = self._job, self._examiner
        if not job.mentions:
            return None
        steps = reversed([each for each in job.steps if _may_drop(each)])
        losses = ((step, lost) for step in steps if (lost := job.lost(step, job.trace)))
        if outputs := job.trace.at(job.root).slice(0, 3):
            became = dict(enumerate(job.values(outputs).values()))
            drop = Drop(None, None, examiner.behind(outputs).inputs, outputs=became)
        elif last := next(losses, None):
            drop = examiner.explained(last[0], last[1].slice(0, TRACED))
        else:
            return None
        drop.inputs, drop.witnesses = drop.inputs & job.mentions, drop.inputs - job.mentions
        tried = drop.inputs.slice(0, TRACED) | drop.witnesses.slice(0, PROBED)
        drop.edits[:0] = self._respellings(tried)
        return drop

    def first_empty(self) -> EmptyStep | None:
        job, examiner = self._job, self._examiner
        if not (step := self._first_empty_step()):
            return None
        taken, lost = [job.size(each) for each in step.parents], job.whole(*step.parents[:1])
        if headers := self._lone_headers(step):
            files = [each.source for each in job.run.tracer.lines(job.stage, headers)]
            return EmptyStep(step.id, Drop(step.call, None, headers), False, taken, files)
        if lost and _may_drop(step):
            near = next(self._near_misses(step, lost), None)
            drop = examiner.explained(step, Records.of(near) if near else lost.slice(0, TRACED))
        else:
            drop = examiner.drop(step.call, examiner.behind(lost.slice(0, TRACED)).inputs)
        return EmptyStep(step.id, drop, not step.parents, taken)

    def _explained(self, recovery: Recovery) -> Drop:
        paired, lost = Records.of(*recovery.paired[:TRACED]), recovery.lost
        drop = self._examiner.explained(recovery.step, paired or lost.slice(0, TRACED))
        drop.count, drop.change = len(lost), "that partner" if paired else ""
        drop.outputs, drop.later = recovery.outputs, [each.call for each in recovery.later]
        return drop

    def _of_partner(self, recovery: Recovery) -> Drop | None:
        """Searches a join's other side for a dropped record with the key that had no match."""
        job, join, first = self._job, recovery.step, recovery.released[0]
        if not isinstance(join.operator, Join) or join.operator.how == "anti" or first.partner:
            return None
        assert first.lost
        key, other = first.record[0], join.parents[first.lost[0] == join.parents[0]]
        side = Recoverer(job.run, job.stage, other, keyed(key), job.budget)
        search = RddDropSearch(self._program, side)
        drop = search.confirmed() if any(map(_may_drop, side.steps)) else None
        job.trials += side.trials
        if drop:
            # The replay gave only the partner, which stands for the outputs that it would make.
            drop.outputs = dict.fromkeys(recovery.outputs, drop.outputs[0])
            drop.witnesses |= self._examiner.behind(Records.of(first.lost)).inputs
            drop.starved = [*drop.starved, (key, join.call)]
        return drop

    def _respellings(self, inputs: Records) -> Iterator[tuple[Edit]]:
        """Yields an edit for each operation that gave almost a wanted word, earliest first."""
        words = self._job.wanted.telling_words
        for site, samples in self._examiner.probe_inputs(inputs, self._job.root).samples.items():
            source = code.of_site(self._program, site)
            if source and isinstance(source.node, ast.Subscript | ast.Attribute | ast.Call):
                texts = [each.result for each in samples if type(each.result) is str]
                pairs = ((text, word) for word in words for text in near_match(word, texts))
                if form := next(filter(None, (cleaning(*p, source.text) for p in pairs)), None):
                    yield (source.replaced("conversion", form, swappable=True),)

    def _first_empty_step(self) -> Step | None:
        plan = self._job.run.plan
        step = plan[self._job.root]
        while step.call.method in ("count", "sum"):  # which make a number of no records
            step = plan[step.parents[0]]
        if self._job.size(step.id):
            return None
        while empty := [each for each in step.parents if self._is_empty(each)]:
            step = plan[empty[-1] if step.operator == Join("right") else empty[0]]
        return step

    def _is_empty(self, step: int) -> bool:
        record = self._job.run.record.steps[step]
        if record.operator == "Route":  # which counts nothing
            return self._is_empty(record.parents[0])
        return not self._job.size(step)

    def _lone_headers(self, step: Step) -> Records:
        """Returns the inputs of what the step took in, if each is the only line of its file."""
        job = self._job
        if len(step.parents) != 1 or not 0 < job.size(*step.parents) <= TRACED:
            return Records()
        inputs = self._examiner.behind(job.whole(*step.parents)).inputs
        if job.size(*inputs.steps) != len(inputs) or len(inputs) > TRACED:
            return Records()
        numbers = [each.line for each in job.run.tracer.lines(job.stage, inputs)]
        return inputs if numbers == [1] * len(inputs) else Records()

    def _near_misses(self, step: Step, lost: Records) -> Iterator[Ref]:
        """Yields those of the first dropped records that almost passed the step."""
        if isinstance(step.operator, Join):
            pairs = self._job.values(lost.slice(0, MOST_TRIED))
            near = self._job.near_pairs(step, pairs)
            yield from (ref for ref, pair in pairs.items() if near[ref[0], normal(pair[0])])
            return
        for ref, record in self._job.values(lost.slice(0, PROBED)).items():
            spectrum = self._examiner.probe_step(step, record)
            site = deciding(self._program, spectrum)
            if site and any(near_misses(self._program, spectrum, site)):
                yield ref


def _may_drop(step: Step) -> bool:
    return can_relax(step) or (isinstance(step.operator, Each) and step.closure is not None)
