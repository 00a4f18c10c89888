"""Runs detectors on what a dataflow's experiments observe, and finds the hazards' sites."""

import ast
import contextlib
import itertools
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from ...analyzer.detectors import Detector, kind_for
from ...analyzer.detectors.hazard import Hazard, Where
from ...analyzer.errors import Refusal
from ...analyzer.logical.expressions import Expression
from ...analyzer.logical.nodes import LogicalPlan
from ...analyzer.steps import Call
from ...rewriter import code
from ...rewriter.relational.locating import Locator
from ...rewriter.sites import Site
from ..dataflow.experiments import Experiments
from ..diagnosis.inquiry import Inquiry


class Detection(NamedTuple):
    detector: Detector
    seen: Any  # what it was given
    hazard: Hazard
    sites: list[Site]


class HazardSearch:
    def __init__(self, inquiry: Inquiry) -> None:
        self._inquiry, self.locator = inquiry, Locator(inquiry.program)
        self.gaps: list[str] = []  # experiments that the job's own values or functions defeated

    def run(self, experiments: Experiments, detectors: Iterable[Detector]) -> Iterator[Detection]:
        """A detector is run only when the hazards of those before it have been taken."""
        for detector in detectors:
            self._inquiry.budget.check()
            found: list[Detection] = []
            try:
                self._detect(experiments, detector, found)
            except Refusal:
                raise
            except Exception as error:  # the other detectors can still run
                name = detector.__module__.rpartition(".")[2]
                self._inquiry.note_error(error, f"the detector `{name}`")
            self.gaps += experiments.gaps
            yield from found

    def _detect(self, experiments: Experiments, detector: Detector, found: list[Detection]) -> None:
        kind = kind_for(detector)
        nodes = experiments.nodes() if issubclass(kind, LogicalPlan) else ()
        with contextlib.closing(experiments.observe(kind)) as observations:
            for seen in itertools.chain((e for e in nodes if isinstance(e, kind)), observations):
                with experiments.gaps.noting(code.place(self.locator.program, seen.call)):
                    if hazard := detector(seen, experiments.plan(seen.step)):
                        sites = self._sites(hazard.at) or self._sites(
                            [seen.call] if hazard.at else []
                        )
                        found.append(Detection(detector, seen, hazard, sites))

    def _sites(self, places: Iterable[Where]) -> list[Site]:
        return list(dict.fromkeys(filter(None, map(self._site, places))))

    def _site(self, where: Where) -> Site | None:
        match where:
            case LogicalPlan():
                return self.locator.node_site(where)
            case Expression():
                return self.locator.site(where)
            case Call():
                return next(iter(code.method_site(self.locator.program, where)), None)
            case ast.AST():
                return code.of_node(self.locator.program, where).site
        assert isinstance(where, Site)
        return where
