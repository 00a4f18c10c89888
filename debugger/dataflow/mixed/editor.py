"""Edits of a mixed job. Only those that need no run of the script are offered."""

import contextlib
import functools
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from ....analyzer.closures import dumps
from ....analyzer.findings import StepValue
from ....analyzer.search.records import Records, Ref
from ....rewriter.edits.edit import Edit
from ....rewriter.probes.spectrum import Spectrum
from ....rewriter.program import Program
from ....rewriter.sites import Site
from ....runner.dataframe.rebuild import Changes
from ....runner.dataframe.udfs import Raised
from ....runner.effects.guard import Blocked
from ....runner.process.sandbox import Stopped, within_limits
from ....runner.stages.stage import TaskCrash
from ..dataframe.editor import FrameEditor
from ..dataframe.mutants import LIMITS, Mutant
from ..dataframe.trial import as_crash
from ..driver import DriverCode
from ..interactive import Interactive
from ..protocol import Editor, JoinKeys, Lineage, Trial


class MixedEditor(Editor):
    def __init__(
        self,
        program: Program,
        parts: list[Interactive],
        shares: Callable[[Records], Mapping[Interactive, Records]],
        compose: Callable[[Records, Callable[[Interactive, Records], Trial]], Trial],
    ) -> None:
        """Takes the parts of one kind, what each begins with, and how their trials are joined."""
        self._program, self._shares, self._compose = program, shares, compose
        editors = ((part, part.editor(program)) for part in parts)
        self._frames = {part: each for part, each in editors if isinstance(each, FrameEditor)}

    @functools.cached_property
    def driver(self) -> DriverCode:
        return DriverCode(self._program)

    def observe(self, inputs: Records, probed: Spectrum) -> Spectrum:
        for part, own in self._shares(inputs).items():
            probed = self._frames[part].observe(own, probed) if part in self._frames else probed
        return probed

    def edits(self, site: Site, suggested: Sequence[object], tried: Records) -> list[Edit]:
        shares = self._shares(tried)
        found = (each.edits(site, suggested, shares[part]) for part, each in self._frames.items())
        own = [edit for edits in found for edit in edits]
        return own or [each for each in self._program.edits(site, suggested) if each.swappable]

    def filters(self, bad: Records, tried: Records) -> Iterator[tuple[Edit, float, Records]]:
        return (found for each in self._frames.values() for found in each.filters(bad, tried))

    def can_try(self, edits: tuple[Edit, ...]) -> bool:
        is_of_functions = all(each.swappable for each in edits)
        return is_of_functions or any(each.can_try(edits) for each in self._frames.values())

    def edited(self, edits: tuple[Edit, ...]) -> Callable[[Records, Lineage | None], Trial]:
        of_frames = filter(None, (each.mutant(edits) for each in self._frames.values()))
        mutant = next(of_frames, None) or Mutant(Changes(), self._program.edited(*edits))

        def trial_of(part: Interactive, records: Records) -> Trial:
            if part in self._frames:
                return self._frames[part].trial(mutant, records)
            return _local_trial(part, mutant, records)

        return lambda records, _: self._compose(records, trial_of)


def _local_trial(part: Interactive, mutant: Mutant, records: Records) -> Trial:
    """Runs edited functions in this process, once a sandbox has shown that they end."""
    unedited = part.trial(records)  # this also loads the records, which a fork could not do
    if not mutant.edits_functions:
        return unedited

    def edited() -> Trial:
        with mutant.in_python():
            return part.trial(records, mutant)

    with contextlib.suppress(Stopped, Blocked):
        if within_limits(lambda: _can_cross(list(edited().outputs.values())), LIMITS):
            return edited()
    return _FailedTrial([as_crash(Raised("Stopped", [], ""), part.step)])


def _can_cross(values: list[Any]) -> bool:
    try:
        dumps(values)
    except Exception:  # pickling runs the user's code
        return False
    return True


@dataclass
class _FailedTrial:
    """The trial of an edit that broke a limit, or made records that cannot go to Spark."""

    crashes: list[TaskCrash]

    @property
    def outputs(self) -> dict[Ref, Any]:
        return {}

    def contributions(self) -> list[dict[Ref, Any]]:
        return []

    def joins(self, outer: bool = False) -> list[JoinKeys]:
        return []

    def origins(self, records: Records) -> Records:
        return Records()

    def path(self, source: Ref) -> list[StepValue]:
        return []
