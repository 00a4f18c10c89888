"""Edits of a job of DataFrames. One is tried by making the edited calls again, on Spark."""

import contextlib
import functools
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from ....analyzer.search.records import Records
from ....rewriter.edits.edit import Edit
from ....rewriter.probes.spectrum import Spectrum
from ....rewriter.program import Program
from ....rewriter.sites import Site
from ....runner.dataframe.errors import SparkError
from ....runner.dataframe.udfs import Raised
from ..driver import DriverCode
from ..protocol import Editor, Lineage, Trial
from .mutants import Mutant, Mutants
from .operations import FrameOperations
from .symptoms import Symptoms
from .trial import FEW, FrameTrial, FrameTrials

LOOKED_AT = 2_000  # rows, for signs of what an edit might put right


class FrameEditor(Editor):
    def __init__(self, program: Program, trials: FrameTrials, symptoms: Symptoms) -> None:
        self._program, self._trials = program, trials
        self.operations = FrameOperations(program, trials.run, trials.term, symptoms)
        self._mutants = Mutants(self.operations)
        self._rows = functools.cache(self._some_rows)

    @functools.cached_property
    def driver(self) -> DriverCode:
        return DriverCode(self._program)

    def observe(self, inputs: Records, probed: Spectrum) -> Spectrum:
        return self.operations.observe(self._trials.examined(inputs), probed)

    def edits(self, site: Site, suggested: Sequence[object], tried: Records) -> list[Edit]:
        rows = functools.partial(self._rows, tried.at(*self._trials.sources))
        found = self._mutants.edits(site, suggested, rows)
        # If Spark itself raised, another operator would only avoid a division by zero.
        spark_raised = self._trials.crashing and not self._trials.has_udfs
        return [each for each in found if not (spark_raised and each.kind in ("operator", "order"))]

    def filters(self, bad: Records, tried: Records) -> Iterable[tuple[Edit, float, Records]]:
        return self._mutants.filters(bad.at(*self._trials.sources), tried)

    def can_try(self, edits: tuple[Edit, ...]) -> bool:
        return self.mutant(edits) is not None

    def edited(self, edits: tuple[Edit, ...]) -> Callable[[Records, Lineage | None], Trial]:
        mutant = self.mutant(edits)
        assert mutant
        return lambda records, _: self.trial(mutant, records)

    def mutant(self, edits: tuple[Edit, ...]) -> Mutant | None:
        return self._mutants.mutant(edits)

    def trial(self, mutant: Mutant, records: Records) -> FrameTrial:
        """Most edits fail their first trial. One that does not gets all the others at once."""
        trials, known = self._trials, mutant.trials.setdefault(self, {})
        if records not in known:
            base = trials.trial(records)
            if is_shared := known and len(records) <= FEW:
                base = trials.examined(records)
            changes = mutant.changes(base)
            if isinstance(changes, Raised):
                return base.failing(changes)
            if not changes:
                return base
            is_alone = changes.functions or not is_shared  # a udf has been seen to end on these
            sets = [records] if is_alone else base.batch.sets
            known |= dict(zip(sets, trials.batched(sets, changes), strict=True))
        return known[records]

    def _some_rows(self, records: Records, frame: int) -> list[Any]:
        """Returns a frame's first rows for those inputs, or for the first inputs if none."""
        records = records or self._trials.inputs().slice(0, FEW)
        with contextlib.suppress(*SparkError):
            return list(self._trials.frame(records, frame).take(LOOKED_AT))
        return []
