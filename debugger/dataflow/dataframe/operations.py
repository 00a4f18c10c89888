"""A frame's expressions and steps as operations: which of them ran for some rows, and on what."""

import ast
import functools
from dataclasses import dataclass, field

from ....analyzer.logical.expressions import CaseWhen, Expression
from ....analyzer.logical.functions import is_operation
from ....analyzer.logical.lineage import bearing_on
from ....analyzer.logical.nodes import Aggregate, LogicalPlan, OrderBy, Project, Scan
from ....rewriter.probes.spectrum import NOTHING, SiteValues, Spectrum
from ....rewriter.program import Program
from ....rewriter.relational.locating import Locator, Values, shown
from ....rewriter.relational.places import Place, assigned
from ....rewriter.sites import BRANCHES, Site
from ....runner.dataframe.run import FrameRun
from .evaluation import GRAINS, Evaluator
from .symptoms import Symptoms
from .tables import cells
from .trial import FrameTrial

SAMPLES = 4  # of a site's values
ROWS = 2000  # of a step that are looked at
EVALUATED = 16  # nodes of a plan; of a longer one, only those with branches
_GROUPING = {"groupBy", "groupby", "partitionBy", "orderBy", "rowsBetween", "rangeBetween"}


@dataclass
class FrameSpectrum(Spectrum):
    described: dict[Site, list[str]] = field(default_factory=dict)
    central: set[Site] = field(default_factory=set)  # which may bear on every wrong column

    @property
    def data(self) -> frozenset[Site]:
        return super().data | self.central

    def values(self, site: Site) -> list[str]:
        return self.described[site] if site in self.described else super().values(site)

    def is_full(self, site: Site) -> bool:
        return len(self.samples.get(site, ())) >= SAMPLES

    def note(
        self, site: Site, result: object = NOTHING, text: str = "", is_central: bool = False
    ) -> None:
        samples, texts = self.samples.setdefault(site, []), self.described.setdefault(site, [])
        self.central.update([site] * is_central)
        if len(samples) < SAMPLES:
            samples.append(SiteValues(None, [], result))  # type: ignore[arg-type]
            texts += [text] if text and text not in texts else []


class FrameOperations:
    def __init__(self, program: Program, run: FrameRun, term: int, symptoms: Symptoms) -> None:
        self.run, self.symptoms, self.plan = run, symptoms, run.plan(term)
        self.locator, self.evaluator = Locator(program), Evaluator(run)
        self.terms = {each.id: each for each in run.recording.upto(term)}
        found = ((id, self.locator.places.at(t.call.file, t.span)) for id, t in self.terms.items())
        self.places = {id: place for id, place in found if place}
        self.cells = dict(cells(run, self.places))
        self.live = bearing_on(self.plan, symptoms.columns)
        wrong = symptoms.columns if symptoms.is_certain else ()
        self._central = self.live.expressions.intersection(
            *(bearing_on(self.plan, [each]).expressions for each in wrong)
        )
        self._site = functools.cache(self.locator.site)
        self._plain = functools.cache(self._plain_sites)

    @functools.cached_property
    def read(self) -> set[str]:
        """The names of the columns that bear on the wrong ones."""
        return {each.name for each in self.live.fields}

    @functools.cached_property
    def _is_short(self) -> bool:
        """Each node's values take a Spark job, and only a branch's say what ran."""
        live = self.live.expressions
        return sum(not live.isdisjoint(each.expressions) for each in self.plan.walk()) <= EVALUATED

    def observe(self, trial: FrameTrial, probed: Spectrum) -> FrameSpectrum:
        """Adds the operations that Spark evaluated to those that probes saw inside udfs."""
        found = FrameSpectrum(probed.samples, probed.raised, probed.results, probed.variables)
        if isinstance(probed, FrameSpectrum):  # of another part of a mixed job
            found.described, found.central = probed.described, probed.central
        for site, (_, ref, row, column) in self.cells.items():
            if ref in trial.inputs and column in self.read:
                found.note(site, row[column], f"{column} = {site.code}", is_central=True)
        nodes = [each for each in self.plan.walk() if not isinstance(each, Scan)]
        last = {node.invocation: node for node in nodes}  # a query has many
        for node in nodes:
            if call := node.invocation:
                self._observe_expressions(trial, node, found)
                parts = [each for each in call.parts() if each.method in _GROUPING]
                calls = [*parts, *[call] * _is_operation(node)] if last[call] is node else []
                for site in filter(None, map(self.locator.call_site, calls)):
                    found.note(site)
        return found

    def _observe_expressions(
        self, trial: FrameTrial, node: LogicalPlan, found: FrameSpectrum
    ) -> None:
        roots = [each for each in node.expressions if each in self.live.expressions]
        known: set[Expression] = set()
        has_branch = any(isinstance(each, CaseWhen) for root in roots for each in root.walk())
        for grain in GRAINS if roots and (has_branch or self._is_short) else ():
            rows = self.evaluator.values(trial, node, grain)
            known.update(() if rows is None else self.evaluator.parts(node, grain))
            for values in (rows or [])[:ROWS]:
                for root in roots:
                    self._walk(root, values, found)
        for each in (each for root in roots for each in root.walk() if each not in known):
            if is_operation(each) and not isinstance(each, CaseWhen) and (site := self._site(each)):
                found.note(site)  # no query can show its value, as for a generator

    def _walk(self, expression: Expression, values: Values, found: FrameSpectrum) -> None:
        if isinstance(expression, CaseWhen) and expression in values:
            self._branch(expression, values, found)
            return
        for operand in expression.operands:
            self._walk(operand, values, found)
        if is_operation(expression) and expression in values:
            for site in self._plain(expression):
                found.note(site, NOTHING, site.code, expression in self._central)
            self._note(self._site(expression), expression, values, found)

    def _branch(self, case: CaseWhen, values: Values, found: FrameSpectrum) -> None:
        """Only the conditions up to the first true one ran, and then that one's result."""
        for branch in case.operands:
            *conditions, result = branch.operands
            for each in conditions:
                self._walk(each, values, found)
                self._note(self._site(each, BRANCHES[bool(values.get(each))]), each, values, found)
            if all(map(values.get, conditions)):
                self._walk(result, values, found)
                if site := self._site(branch, "value"):
                    found.note(site, values[case], shown(values[case]), case in self._central)
                return

    def _note(
        self, site: Site | None, expression: Expression, values: Values, found: FrameSpectrum
    ) -> None:
        if site and not found.is_full(site):
            text = self.locator.describe(expression, values)
            found.note(site, values.get(expression, NOTHING), text, expression in self._central)

    def _plain_sites(self, expression: Expression) -> list[Site]:
        """Python's own arithmetic among a call's arguments, and the numbers that it names."""
        at, known, found = expression.location, set(self.places.values()), []
        place = self.locator.place(at.call) if at and not at.fragment else None
        for part in place.plain_parts(known) if place else ():
            assert place
            for node in (*assigned(place.module, part), part):
                if node is not part and type(getattr(node, "value", None)) in (int, float):
                    found.append(place.module.site(node, "value"))
                elif isinstance(node, ast.BinOp) and Place(place.module, node) not in known:
                    found += filter(None, [place.module.operations.get(node)])
        return found


def _is_operation(node: LogicalPlan) -> bool:
    """Whether its call does more than hold expressions, which are operations of their own."""
    if isinstance(node, Aggregate):
        return node.call.method not in ("agg", "select", "selectExpr")
    return node.call.method == "sql" or not isinstance(node, Project | OrderBy)
