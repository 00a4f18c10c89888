"""Column expressions as operations: which of them ran for some rows, and on what values."""

import ast
import contextlib
import functools
import re
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from typing import Any, Literal

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from ....analyzer.display import cut
from ....rewriter.probes.spectrum import NOTHING, VALUE_WIDTH, Sample, Spectrum
from ....rewriter.program import Program
from ....rewriter.relational.places import Place, Places, assigned
from ....rewriter.sites import BRANCHES, Site
from ....rewriter.source import Splice, spliced
from ....runner.dataframe.catalyst.errors import SparkError
from ....runner.dataframe.catalyst.session import Catalyst, Java, items
from ....runner.dataframe.rebuild import Rebuilder, TermRef, arguments_of
from ....runner.dataframe.run import FrameRun, Make
from ....runner.dataframe.terms import Term
from . import batch
from .liveness import Liveness, liveness
from .symptoms import Symptoms
from .tables import cells
from .texts import Texts
from .trees import shown
from .trial import FrameTrial

SAMPLES = 4  # of a site's values

# These name a value or a frame, and compute nothing.
_NAMING = {"col", "column", "lit", "alias", "name", "__getattr__", "__getitem__", "asc", "desc"}
_ARRANGING = {"select", "withColumn", "withColumns", "withColumnRenamed", "withColumnsRenamed"}
_ARRANGING |= {"agg", "drop", "toDF", "repartition", "coalesce", "hint", "broadcast", "table"}
_ARRANGING |= {"selectExpr", "cache", "persist", "checkpoint", "localCheckpoint"}
_GROUPING = {"groupBy", "groupby", "partitionBy", "orderBy", "rowsBetween", "rangeBetween"}
_SORTING = {"orderBy", "sort", "sortWithinPartitions"}

Scope = Literal["row", "group"] | None
Values = dict[int, Any]  # by term


@dataclass
class Observed(Spectrum):
    described: dict[Site, list[str]] = field(default_factory=dict)
    partial: Collection[str] = ()  # columns that only some of the wrong ones depend on
    column: object = None  # the name of the one whose operations are being noted
    central: set[Site] = field(default_factory=set)  # which may bear on every wrong column

    @property
    def data(self) -> frozenset[Site]:
        return super().data | self.central

    def values(self, site: Site) -> list[str]:
        return self.described[site] if site in self.described else super().values(site)

    def is_full(self, site: Site) -> bool:
        return len(self.samples.get(site, ())) >= SAMPLES

    def note(self, site: Site, result: object = NOTHING, text: str = "") -> None:
        samples, texts = self.samples.setdefault(site, []), self.described.setdefault(site, [])
        if text and self.column not in self.partial:
            self.central.add(site)
        if len(samples) < SAMPLES:
            samples.append(Sample(None, [], result))  # type: ignore[arg-type]
            texts += [text] if text and text not in texts else []


class Columns:
    def __init__(self, program: Program, run: FrameRun, term: int, symptoms: Symptoms) -> None:
        self._term, self.symptoms = term, symptoms
        self.program, self.run, self.recording = program, run, run.recording
        self.terms = {each.id: each for each in run.recording.upto(term)}
        places = Places(program)
        self.places = {
            id: place
            for id, each in self.terms.items()
            if (place := places.at(each.call.file, each.span))
        }
        self.nodes: dict[Site, Place] = {}  # of the sites that were made here
        self.texts = Texts(self.terms, self.places)
        self.cells = dict(cells(run, self.places))
        self._arguments = functools.cache(lambda id: arguments_of(self.terms[id])[0])
        self._outlines = functools.cache(
            lambda id: _outline(run.large.analysed(run.whole.rebuilder[id]))
        )
        self._known = set(self.places.values())
        self._plain = functools.cache(self._plain_sites)
        self._selections = functools.cache(self._select)

    @property
    def steps(self) -> list[Term]:
        """The frames that are made from others."""
        frames = (each for each in self.terms.values() if each.kind == "frame")
        return [each for each in frames if each.id not in self.recording.origins]

    def roots(self, step: Term) -> list[int]:
        """The columns that it was given."""
        return list(dict.fromkeys(self._columns_among(step)))

    def within(self, root: int) -> Iterator[int]:
        """The column and those that it is made of, the operands first."""
        for operand in self._columns_among(self.terms[root]):
            yield from self.within(operand)
        yield root

    def frames_under(self, term: Term) -> list[int]:
        """Those whose columns it can name."""
        users = (step for step in self.steps if term in self._pieces(step))
        return self.recording.parents(next(users, term))

    def site_of_step(self, step: Term) -> Site:
        self.nodes[site := self.places[step.id].step()] = self.places[step.id]
        return site

    def site(self, term: int, branch: bool | None = None) -> Site:
        place = self.places[term]
        self.nodes[site := place.site(None if branch is None else BRANCHES[branch])] = place
        return site

    def step_of(self, node: Java) -> Term:
        """The first frame whose plan has that node. Spark copies nodes, so texts are compared."""
        wanted = _outline(node)
        return next((s for s in self.steps if wanted in self._outlines(s.id)), self.steps[-1])

    def where(self, step: Term) -> str:
        return f"{step.method} at {self.program.relative(step.call.file)}:{step.call.line}"

    def conditions(self, trial: FrameTrial, step: Term) -> list[Values]:
        """The value of each part of the step's expressions, for each row that reached it.

        Those of the groups follow.
        """
        return self._values(trial, step, "row") + self._values(trial, step, "group")

    def describe(self, term: int, values: Values) -> str:
        """Such as "1.5 * 20 - 25 = 5.0"."""
        module, node = self.places[term]
        start, end = module.extent(self.site(term))
        is_operator = isinstance(node, ast.BinOp | ast.Compare)
        operands = {
            Splice(*module.grouped(inner.node) if is_operator else span, shown(values[each]))
            for each in self.terms[term].uses
            if each in values and (inner := self._written(term, each))
            if start <= (span := module.span(inner.node))[0]
            and span[1] <= end
            and span != (start, end)
        }
        text = spliced(module.text[start:end], _apart(operands), start)
        text = cut(" ".join(line.strip() for line in text.splitlines()), 3 * VALUE_WIDTH)
        return f"{text} = {shown(values[term])}" if term in values else text

    @functools.cached_property
    def live(self) -> Liveness:
        return liveness(self._plan, self.symptoms.columns)

    @functools.cached_property
    def made(self) -> set[str]:
        """The columns that the job computes on the way to its outputs."""
        return self.live.computed - set(self.run.whole.rebuilder[self._term].columns)

    @functools.cached_property
    def words(self) -> Counter[str]:
        """Of the calls that compute something, among which are the names of what they read."""
        calls = (id for id in self.places if id not in self.recording.origins)
        own = (self._arguments(id) for id in calls if self.terms[id].arguments)
        texts = [each for given in own for each in _texts(given)]
        return Counter(re.findall(r"\w+", " ".join(texts)))

    @functools.cached_property
    def bearing(self) -> set[int]:
        """Every term but the columns that feed only what the oracles do not read."""
        roots = (root for step in self.steps for root in self._live_roots(step))
        others = {id for id, each in self.terms.items() if each.kind != "column"}
        return others.union(*map(self.within, roots))

    @functools.cached_property
    def _plan(self) -> Java:
        return self.run.large.analysed(self.run.whole.rebuilder[self._term])

    @functools.cached_property
    def _partial(self) -> set[str]:
        """Computed columns that some wrong one does not depend on."""
        wrong = self.symptoms.columns if self.symptoms.is_certain else ()
        return set().union(*(liveness(self._plan, [each]).dead for each in wrong))

    def _live_roots(self, step: Term) -> list[int]:
        return [each for each in self.roots(step) if self._name(step, each) not in self.live.dead]

    def _name(self, step: Term, root: int) -> object:
        """That a step gives a column."""
        namer = step if step.method == "withColumn" else self.terms[root]
        given = self._arguments(namer.id) if namer.method in ("withColumn", "alias") else ()
        return next((each for each in given if isinstance(each, str)), None)

    def _plain_sites(self, term: int) -> list[Site]:
        """Python's own arithmetic among a call's arguments, and the numbers that it names."""
        place, found = self.places[term], []
        for part in place.plain_parts(self._known):
            for node in (*assigned(place.module, part), part):
                is_number = node is not part and type(getattr(node, "value", None)) in (int, float)
                if is_number:
                    found.append(place.module.site(node, "value"))
                elif isinstance(node, ast.BinOp) and Place(place.module, node) not in self._known:
                    found += filter(None, [place.module.operations.get(node)])
        return found

    def _written(self, term: int, operand: int) -> Place | None:
        place = self.places.get(operand)
        return place if place and place.module is self.places[term].module else None

    def _pieces(self, term: Term) -> Iterator[Term]:
        """The columns, windows and groupings that it is made of."""
        for each in (self.terms[used] for used in term.uses):
            if each.kind in ("column", "part"):
                yield from self._pieces(each)
                yield each

    def _columns_among(self, term: Term) -> Iterator[int]:
        for each in (self.terms[used] for used in term.uses):
            if each.kind == "column":
                yield each.id
            elif each.kind == "part":
                yield from self._columns_among(each)

    def _walk(self, id: int, values: Values | None, found: Observed) -> bool:
        """Notes what ran. Returns whether it is a `when` of which a branch was taken.

        Without `values`, it notes the operations that no query can show, as a generator.
        """
        term = self.terms[id]
        if term.method in ("when", "otherwise") and values is not None and id in values:
            return self._branch(term, values, found)
        if term.method in ("when", "otherwise") and self._scopes.get(id):
            return False
        for operand in self._columns_among(term):
            self._walk(operand, values, found)
        if term.method in (*_NAMING, "expr") or id not in self.places:
            return False
        for site in self._plain(id) if values is not None and id in values else ():
            found.note(site, NOTHING, site.code)
        if values is not None and id in values:
            self._note(self.site(id), id, values, found)
        elif values is None and not self._scopes.get(id):
            found.note(self.site(id))
        return False

    def _branch(self, term: Term, values: Values, found: Observed) -> bool:
        given = list(self._arguments(term.id))
        if not term.owner and self._walk(given.pop(0).term, values, found):
            return True
        if term.method == "when" and given and isinstance(condition := given.pop(0), TermRef):
            self._walk(condition.term, values, found)
            holds = bool(values.get(condition.term))
            if condition.term in self.places:
                self._note(self.site(condition.term, holds), condition.term, values, found)
            if not holds:
                return False
        if given and isinstance(given[0], TermRef):
            self._walk(given[0].term, values, found)
        if term.id in self.places:
            self.nodes[site := self.places[term.id].site("value")] = self.places[term.id]
            found.note(site, values[term.id], shown(values[term.id]))
        return True

    def _note(self, site: Site, term: int, values: Values, found: Observed) -> None:
        if not found.is_full(site):
            found.note(site, values.get(term, NOTHING), self.describe(term, values))

    def _values(self, trial: FrameTrial, step: Term, scope: Scope) -> list[Values]:
        terms, make = self._selections(step.id, scope)
        if not any(self.terms[each].method not in _NAMING for each in terms):
            return []
        try:
            (rows, tags), _, number = trial.batch.ask(trial.number, step.id, batch.outputs, make)
        except SparkError:
            return []
        own = (row for row, owner in zip(rows, tags.trials, strict=True) if owner == number)
        return [dict(zip(terms, row[-len(terms) :], strict=True)) for row in own]

    def _select(self, step: int, scope: Scope) -> tuple[list[int], Make]:
        term = self.terms[step]
        every = dict.fromkeys(each for root in self.roots(term) for each in self.within(root))
        chosen = [each for each in every if self._scopes.get(each) == scope]

        def make(made: Rebuilder) -> DataFrame:
            columns = [made[each].alias(f"_{each}") for each in chosen]
            if scope == "group":
                receiver = made[term.uses[0]]
                return _attempted(self.run.small, receiver.agg(*columns), len(columns))
            return self.run.small.attempting(made[self._input(term)].select(*columns))

        return chosen, make

    def _input(self, step: Term) -> int:
        """The frame that its columns can be evaluated on."""
        return step.id if "join" in step.method.lower() else self.recording.parents(step)[0]

    @functools.cached_property
    def _scopes(self) -> dict[int, Scope]:
        """Whether each column has a value for a row or for a group, as Spark analyses it."""
        made, found = self.run.whole.rebuilder, dict[int, Scope]()
        for step in self.steps:
            for id in (each for root in self.roots(step) for each in self.within(root)):
                if id not in found:
                    found[id] = self._scope(self.terms[id], step, made, found)
        return found

    def _scope(self, term: Term, step: Term, made: Rebuilder, known: dict[int, Scope]) -> Scope:
        operands = {known[each] for each in self._columns_among(term)}
        if term.method.startswith(("asc", "desc")):
            return None
        if not term.owner and term.method not in ("over", "__call__", "__getitem__"):
            return None if None in operands else "group" if "group" in operands else "row"
        with contextlib.suppress(*SparkError):
            frame = made[self._input(step)]
            plan = frame.select(F.lit(0), made[term.id])._jdf.queryExecution().analyzed()
            if plan.nodeName() == "Aggregate":  # a pivot has a value for each of its columns
                return None if self.terms[step.uses[0]].method == "pivot" else "group"
            is_plain = plan.output().size() == 2 and plan.child().nodeName() != "Generate"
            is_old = plan.child().equals(frame._jdf.queryExecution().analyzed())
            return "row" if is_plain or (is_old and plan.output().size() == 2) else None
        return None


def _texts(given: object) -> Iterator[str]:
    if isinstance(given, str):
        yield given
    elif isinstance(given, list | tuple | dict):
        yield from (text for each in given for text in _texts(each))


def _apart(splices: Collection[Splice]) -> list[Splice]:
    """Those that overlap no other. In a comprehension, one place makes many columns."""
    return sorted(
        each
        for each in splices
        if not any(o != each and o.start < each.end and each.start < o.end for o in splices)
    )


def _attempted(catalyst: Catalyst, frame: DataFrame, count: int) -> DataFrame:
    """The same aggregate, with a null wherever one of its last columns raises."""
    plan = catalyst.analysed(frame)
    if plan.nodeName() != "Aggregate":
        return frame
    results = items(plan.aggregateExpressions())
    tried = [catalyst.named(catalyst.make("TryEval", each.child())) for each in results[-count:]]
    wanted = catalyst.seq([*results[:-count], *tried])
    return catalyst.frame(catalyst.changed(plan, aggregateExpressions=wanted))


def _outline(plan: Java) -> str:
    return re.sub(r"#\d+L?|[\s:+|-]", "", plan.treeString())
