"""Reads and builds Catalyst's plans and expressions, in one session."""

import contextlib
import functools
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, Self

from py4j.protocol import Py4JError
from pyspark.errors import AnalysisException
from pyspark.serializers import BatchedSerializer, CPickleSerializer
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F

from ..replaying import TIME_ZONE, ReplaySession
from ..terms import Term
from .state import state_of
from .trees import Java, clocks, items, random_expressions

if TYPE_CHECKING:
    import pyarrow

    from ...engines.spark.jvm import Jvm

_PACKAGE = "org.apache.spark.sql.catalyst"


def stands_alone(frame: DataFrame) -> bool:
    """Whether it can be analysed. One that names an `outer()` column is only part of a query."""
    try:
        frame._jdf.queryExecution().analyzed()
    except AnalysisException:
        return False
    return True


def scan(jvm: "Jvm", frame: DataFrame, function: Callable[..., Any], name: str) -> None:
    """Calls `function(partition, rows)` on the executors, in a job of that name."""
    rows, reader = frame._jdf.javaToPython(), BatchedSerializer(CPickleSerializer())  # type: ignore[no-untyped-call]
    jvm.collect(jvm.mapped(rows, function, reader), range(rows.getNumPartitions()), name)


class Catalyst(ReplaySession):
    def __init__(self, session: SparkSession) -> None:
        super().__init__(session, state_of(session))
        self._jvm: Java = session._jvm
        self._class = functools.cache(lambda name: getattr(self._jvm, name))
        self.singleton = functools.cache(lambda name: getattr(self._class(f"{name}$"), "MODULE$"))
        self._fields: dict[str, list[str]] = {}
        self._types = self._class("org.apache.spark.sql.types.DataTypes")
        self.nothing = self._class("scala.Option").empty()
        self._empty_tables: dict[str, pyarrow.Table] = {}  # by schema
        self._catalog = session._jsparkSession.sessionState().catalog()
        self._caches: list[Java] = []
        self._global_views: set[str] = set()  # which would outlast the session

    @classmethod
    def beside(cls, base: SparkSession) -> Self:
        return cls(SparkSession(base.sparkContext, base._jsparkSession.cloneSession()))

    def close(self) -> None:
        with contextlib.suppress(Py4JError, OSError):  # Spark may have gone first
            while self._global_views:
                self._catalog.dropGlobalTempView(self._global_views.pop())
            while self._kept:
                self._kept.pop()._jdf.queryExecution().logical().rdd().unpersist(False)
            while self._caches:
                self._caches.pop().cacheBuilder().clearCache(False)

    def cache(self, rows: DataFrame) -> DataFrame:
        """It is kept by column, and apart from the caches that the user's queries look in."""
        level = self._class("org.apache.spark.storage.StorageLevel").MEMORY_AND_DISK()
        kind = self.singleton("org.apache.spark.sql.execution.columnar.InMemoryRelation")
        self._caches.append(kind.apply(level, rows._jdf.queryExecution(), self.nothing))
        return self.frame(self._caches[-1])

    def activate(self) -> None:
        session = self.session._jsparkSession
        self._class(session.getClass().getName()).setActiveSession(session)

    def analysed(self, frame: DataFrame) -> Java:
        """Returns the frame's analysed plan, with its common table expressions inlined."""
        plan = frame._jdf.queryExecution().analyzed()
        if not self.holds(plan, "CTE"):
            return plan
        inliner = self._class(f"{_PACKAGE}.optimizer.InlineCTE")
        count = inliner._java_lang_class.getConstructors()[0].getParameterCount()
        return inliner(True, *[False] * (count - 1)).apply(plan)

    def adopted(self, frame: DataFrame) -> DataFrame:
        return self.frame(self.analysed(frame))

    def define(self, name: str, frame: DataFrame, is_global: bool) -> None:
        if is_global:
            self._global_views.add(name.strip("`"))
            self._catalog.dropGlobalTempView(name.strip("`"))
            frame.createOrReplaceGlobalTempView(name)
        else:
            self.forget(name)
            frame.createOrReplaceTempView(name)

    def forget(self, name: str) -> None:
        self._catalog.dropTempView(name.strip("`"))

    def register(self, udf: Any) -> None:
        self.session._jsparkSession.udf().registerPython(udf._name, udf._judf)

    def mark(self, frame: DataFrame, step: int) -> None:
        """Spark's later copies of the plan keep the mark."""
        if not stands_alone(frame):
            return
        for plan in frame._jdf.queryExecution().analyzed(), frame._jdf.logicalPlan():
            plan = plan.plan() if plan.nodeName() == "WithCTE" else plan  # which is inlined
            plan.setTagValue(self._mark, " ".join(map(str, sorted({*self.marks(plan), step}))))

    def pinned(self, frame: DataFrame, term: Term, clock: float | None) -> DataFrame:
        """Spark takes seeds and the time anew for each query, so the run's are put in."""
        seeds = term.seeds
        if (seeds or clock) and not stands_alone(frame):
            return frame
        pairs: list[tuple[Java, Java]] = []
        random = random_expressions(frame) if seeds else []
        if len(random) == len(seeds):  # unless an edit took one out
            pairs += [(e.withNewSeed(seed), e) for e, seed in zip(random, seeds, strict=True)]
        for each in clocks(frame) if clock else ():
            assert clock
            now = self.make("MicrosToTimestamp", self.long(int(clock * 1e6)))
            zone = each.timeZoneId() if each.productArity() else self.some("UTC")
            pairs.append((self.make("Cast", now, each.dataType(), zone), each))
        return self.substituted(frame, pairs) if pairs else frame

    def marks(self, plan: Java) -> list[int]:
        """Returns the steps whose frames end at this node, the earliest first."""
        steps = plan.getTagValue(self._mark)
        return list(map(int, steps.get().split())) if steps.isDefined() else []

    def nodes(self, plan: Java) -> Iterator[Java]:
        """Yields the nodes of a logical plan and of its subqueries."""
        pending = [plan]
        while pending:
            yield (node := pending.pop())
            pending += items(node.children()) + items(node.subqueries())

    def replaced(self, plan: Java, pairs: Iterable[tuple[Java, Java]]) -> Java:
        """Returns the plan with the first node of each pair in place of the second."""
        return self.replacing(pairs)(plan)

    def replacing(self, pairs: Iterable[tuple[Java, Java]]) -> Callable[[Java], Java]:
        rule = self._rule(pairs)
        return lambda plan: plan.transformUpWithSubqueries(rule)

    def substituted(self, frame: DataFrame, pairs: Sequence[tuple[Java, Java]]) -> DataFrame:
        """Returns the frame with the first expression of each pair in place of the second."""
        plan = frame._jdf.queryExecution().analyzed()
        return self.frame(plan.transformAllExpressionsWithSubqueries(self._rule(pairs)))

    def rewritten(self, node: Java, pairs: Iterable[tuple[Java, Java]]) -> Java:
        """Returns the node with the first expression of each pair in place of the second."""
        return node.transformExpressionsUp(self._rule(pairs))

    def _rule(self, pairs: Iterable[tuple[Java, Java]]) -> Java:
        rule = self._class("java.util.HashMap")()
        for new, old in pairs:
            rule.put(old, new)
        return self._class("org.apache.spark.api.python.PythonUtils").toScalaMap(rule)

    def attempting(self, frame: DataFrame) -> DataFrame:
        plan = self.analysed(frame)
        field = {"Project": "projectList", "Aggregate": "aggregateExpressions"}.get(plan.nodeName())
        if not field:
            return frame
        computed = items(getattr(plan, field)().diff(plan.child().output()))  # few, of a wide frame
        aliases = (each for each in computed if each.nodeName() == "Alias")
        pairs = [(self.named(self.make("TryEval", each.child())), each) for each in aliases]
        return self.frame(self.rewritten(plan, pairs))

    def hiding(self, frame: DataFrame, shown: range, hidden: int) -> DataFrame:
        plan = frame._jdf.queryExecution().analyzed()
        projected = self.plan("Project", plan.output().slice(shown.start, shown.stop), plan)
        label = self._class(f"{_PACKAGE}.plans.logical.Project").hiddenOutputTag()
        projected.setTagValue(label, self.seq([plan.output().apply(hidden)]))
        return self.frame(projected)

    def frame(self, plan: Java) -> DataFrame:
        plan.setAnalyzed()
        session = self.session._jsparkSession
        package = session.getClass().getPackageName()
        return DataFrame(self._class(f"{package}.Dataset").ofRows(session, plan), self.session)

    def local(self, table: "pyarrow.Table", schema: str) -> DataFrame:
        batches = [each.serialize().to_pybytes() for each in table.combine_chunks().to_batches()]
        utilities = self._class("org.apache.spark.sql.api.python.PythonSQLUtils")
        session = self.session._jsparkSession
        return DataFrame(
            utilities.toDataFrame(self.seq(batches).iterator(), schema, session), self.session
        )

    def parallelized(self, rows: list[Any], slices: int, schema: str) -> DataFrame:
        """Returns a frame of tuples that PySpark has already converted for the JVM."""
        utilities, pickled = (
            self._jvm.SerDeUtil,
            self.session.sparkContext.parallelize(rows, slices),
        )
        arrays = utilities.toJavaArray(utilities.pythonToJava(pickled._jrdd, True))
        made = self.session._jsparkSession.applySchemaToPythonRDD(arrays.rdd(), schema)
        return DataFrame(made, self.session)

    def seq(self, values: Iterable[Java]) -> Java:
        return self._class("org.apache.spark.api.python.PythonUtils").toSeq(list(values))

    def extended(self, sequence: Java, more: Sequence[Java]) -> Java:
        """Returns the sequence with more items, in a few calls to the JVM however long it is."""
        view = self._class("scala.collection.JavaConverters").seqAsJavaList(sequence)
        whole = self._class("java.util.ArrayList")(view)
        for each in more:
            whole.add(each)
        return self._class("org.apache.spark.api.python.PythonUtils").toSeq(whole)

    def some(self, value: Java) -> Java:
        return self._class("scala.Some")(value)

    def changed(self, node: Java, **fields: Java) -> Java:
        """Copies the node. Naming only the fields that change works in every Spark version."""
        kind = node.nodeName()
        if kind not in self._fields:
            # Scala 2.12, which Spark 3.5 has, names a node's fields only in its constructor.
            makers = sorted(node.getClass().getConstructors(), key=lambda c: c.getParameterCount())
            names = [each.getName() for each in makers[-1].getParameters()]
            self._fields[kind] = names[: node.productArity()]
        names = self._fields[kind]
        gateway: Java = self.session.sparkContext._gateway
        array = gateway.new_array(self._class("java.lang.Object"), len(names))
        for index, name in enumerate(names):
            array[index] = fields[name] if name in fields else node.productElement(index)
        return node.makeCopy(array)

    def holds(self, tree: Java, *patterns: str) -> bool:
        return any(tree.containsPattern(self._patterns(name)) for name in patterns)

    def within(self, expression: Java, pattern: str, kind: str) -> Iterator[Java]:
        """Yields the parts of the expression that are of that class, innermost first."""
        if self.holds(expression, pattern):
            for child in items(expression.children()):
                yield from self.within(child, pattern, kind)
            if expression.getClass().getSimpleName() == kind:
                yield expression

    def arguments(self, call: Java) -> list[Java]:
        given = items(call.children())
        return [e.value() if e.nodeName() == "NamedArgumentExpression" else e for e in given]

    def make(self, name: str, *arguments: Java) -> Java:
        return self._class(f"{_PACKAGE}.expressions.{name}")(*arguments)

    def plan(self, name: str, *arguments: Java) -> Java:
        return self._class(f"{_PACKAGE}.plans.logical.{name}")(*arguments)

    def join(self, left: Java, right: Java, how: str, condition: Java = None) -> Java:
        optional = self.nothing if condition is None else self.some(condition)
        hint = self.plan("JoinHint", self.nothing, self.nothing)
        return self.plan("Join", left, right, self.join_type(how), optional, hint)

    def window(self, columns: list[Java], keys: Sequence[Java], order: Java, rows: Java) -> Java:
        kind = self._class(f"{_PACKAGE}.plans.logical.Window")
        hints = kind._java_lang_class.getConstructors()[0].getParameterCount() - 4  # since Spark 4
        return kind(self.seq(columns), self.seq(keys), order, rows, *[self.nothing] * hints)

    def join_type(self, name: str) -> Java:
        return self._class(f"{_PACKAGE}.plans.JoinType").apply(name)

    def named(self, expression: Java, name: str = "hidden") -> Java:
        fresh = self._class(f"{_PACKAGE}.expressions.NamedExpression").newExprId()
        return self.make("Alias", expression, name, fresh, self._empty, self.nothing, self._empty)

    def literal(self, value: str | int) -> Java:
        return self.singleton(f"{_PACKAGE}.expressions.Literal").apply(value)

    def long(self, value: int) -> Java:
        return self.cast(self.literal(str(value)), self._types.LongType)

    def no_number(self, kind: str = "Long") -> Java:
        return self.make("Literal", None, getattr(self._types, f"{kind}Type"))

    def cast(self, expression: Java, kind: Java) -> Java:
        return self.make("Cast", expression, kind, self.some(self._zone))

    def text(self, expression: Java) -> Java:
        return self.cast(expression, self._types.StringType)

    def digest(self, keys: Sequence[Java]) -> Java:
        """Returns a 64-bit hash of the keys and of which are null, as Spark's skips nulls."""
        nulls = [self.make("IsNull", key) for key in keys]
        return self.make("XxHash64", self.seq([*keys, *nulls, self.literal(True)]))

    def among(self, expression: Java, values: Iterable[int]) -> Java:
        """Whether a long is one of these. They cross to the JVM as one string."""
        types = self._types
        words = self.make(
            "StringSplit", self.literal(" ".join(map(str, values))), self.literal(" ")
        )
        longs = self.cast(words, types.createArrayType(types.LongType))
        return self.make("InSet", expression, longs.eval(None).toSeq(types.LongType).toSet())

    def attempted(self, expressions: Sequence[Java]) -> Java:
        """Returns an expression that is null if evaluating any of these raises."""
        struct = self._class(f"{_PACKAGE}.expressions.CreateArray")
        texts = [self.text(each) for each in expressions]
        return self.make("TryEval", struct(self.seq(texts), False))

    def project(self, plan: Java, columns: Iterable[Java]) -> Java:
        return self.plan("Project", self.seq(columns), plan)

    def widened(self, plan: Java, more: Sequence[Java]) -> Java:
        return self.plan("Project", self.extended(plan.output(), more), plan)

    def table(self, plan: Java, expressions: Sequence[Java]) -> "pyarrow.Table":
        return self._collected(self._selected(plan, expressions))

    def rows(self, plan: Java, expressions: Sequence[Java]) -> list[Any]:
        """Returns what `table` does, as the values that a Python function would be given."""
        return self._selected(plan, expressions).collect()

    def _collected(self, frame: Any) -> "pyarrow.Table":
        """Spark sends no batch for no rows, so it is then asked for a row of nulls."""
        import pyarrow

        if batches := frame._collect_as_arrow():
            return pyarrow.Table.from_batches(batches)
        if (schema := frame.schema.json()) not in self._empty_tables:
            nulls = (F.lit(None).cast(each.dataType).alias(each.name) for each in frame.schema)
            row = self.session.sql("SELECT 1").select(*nulls)
            self._empty_tables[schema] = self._collected(row).slice(0, 0)
        return self._empty_tables[schema]

    def _selected(self, plan: Java, expressions: Sequence[Java]) -> DataFrame:
        columns = (self.named(each, f"_{index}") for index, each in enumerate(expressions))
        return self.frame(self.project(plan, columns))

    def where(self, plan: Java, condition: Java) -> Java:
        return self.plan("Filter", condition, plan)

    def first(self, plan: Java, count: int) -> Java:
        return self.plan(
            "GlobalLimit", self.literal(count), self.plan("LocalLimit", self.literal(count), plan)
        )

    def keys_filled(self, join: Java, keys: Sequence[tuple[Java, Java]]) -> Java:
        """Returns the outer join so that a row which lacks one side has its key on both."""
        filled = {}
        for pair in keys:
            for key in pair if {each.nodeName() for each in pair} == {"AttributeReference"} else ():
                either = self.make(
                    "Coalesce", self.seq(each.withNullability(True) for each in pair)
                )
                parts = key.name(), key.exprId(), self._empty, self.nothing, self._empty
                filled[key.exprId().id()] = self.make("Alias", either, *parts)
        return self.project(join, (filled.get(c.exprId().id(), c) for c in items(join.output())))

    @functools.cached_property
    def _patterns(self) -> Any:
        patterns = self._class(f"{_PACKAGE}.trees.TreePattern")
        return functools.cache(lambda name: patterns.withName(name))

    @functools.cached_property
    def _mark(self) -> Java:
        return self._class(f"{_PACKAGE}.trees.TreeNodeTag")("bigdebug_steps")

    @functools.cached_property
    def _empty(self) -> Java:
        return self.seq([])

    @functools.cached_property
    def _zone(self) -> str:
        return str(self.session.conf.get(TIME_ZONE))
