"""Reads a script and its modules for the first thing that the embedded engine lacks."""

import ast
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from ...sources import parsed
from ...surface.modules import _HOME_OF, _OTHERS, REFUSED

_ANYWHERE = frozenset({
    "toDF", "createDataFrame", "readStream", "withResources", "hadoopConfiguration",
    "hadoopFile", "hadoopRDD", "newAPIHadoopFile", "newAPIHadoopRDD", "sequenceFile",
    "saveAsHadoopDataset", "saveAsHadoopFile", "saveAsNewAPIHadoopDataset",
    "saveAsNewAPIHadoopFile", "saveAsSequenceFile",
})  # fmt: skip
_OF_A_SESSION = frozenset({"sql", "table", "range", "catalog", "udf", "udtf", "streams", "tvf"})
_OF_A_READER = frozenset({
    "csv", "json", "parquet", "orc", "xml", "jdbc", "table", "text", "format", "load", "option",
    "options", "schema",
})  # fmt: skip
_PACKAGES = (*REFUSED, "pyspark.sql.connect")
_SESSIONS = frozenset({"SparkSession", "SQLContext", "HiveContext"})
_USUAL_NAMES = frozenset({"spark", "sqlContext", "spark_session", "sparkSession"})


class Need(NamedTuple):
    file: str
    line: int
    what: str

    @property
    def is_of_frames(self) -> bool:
        owner, _, name = self.what.rpartition(".")
        is_method = name in {*_OF_A_SESSION, "toDF", "createDataFrame"}
        return is_method or owner == "read" or owner.startswith("pyspark.sql")


def first_need(sources: Mapping[str, str]) -> Need | None:
    for file, source in sources.items():
        if found := sorted(_NeedsScan(parsed(source)).needs()):
            return Need(file, found[0][0], found[0][2])
    return None


class _NeedsScan:
    def __init__(self, tree: ast.Module) -> None:
        self.nodes = list(ast.walk(tree))
        self.parents = {child: node for node in self.nodes for child in ast.iter_child_nodes(node)}
        self.imported: dict[str, str] = {}  # the dotted name in pyspark, by local name
        self.sessions = set(_USUAL_NAMES)
        for node in self.nodes:
            self.imported |= dict(_imports(node))
        for node in self.nodes:
            self.sessions.update(self._sessions(node))

    def needs(self) -> Iterator[tuple[int, int, str]]:
        for node in self.nodes:
            if isinstance(node, ast.expr | ast.stmt) and (what := self._lacking(node)):
                yield node.end_lineno or node.lineno, node.end_col_offset or 0, what

    def _lacking(self, node: ast.AST) -> str | None:
        for _, name in _imports(node):
            if package := next(
                (each for each in _PACKAGES if f"{name}.".startswith(f"{each}.")), ""
            ):
                return package
        if self._is_called(node) and (dotted := self._dotted(node)):
            _, *names = dotted.split(".")
            if _HOME_OF.keys().isdisjoint(names) and _OTHERS.keys().isdisjoint(names):
                return dotted
        if not isinstance(node, ast.Attribute):
            return None
        owner = last_name(node.value)
        if node.attr in _ANYWHERE or (node.attr == "hadoop" and owner == "apache"):
            return node.attr
        if node.attr == "barrier" and last_name(self.parents[self.parents[node]]).startswith("map"):
            return node.attr
        if node.attr == "remote" and self._is_called(node) and "builder" in ast.unparse(node):
            return "Spark Connect"
        if node.attr in _OF_A_SESSION and owner in self.sessions:
            return f"{owner}.{node.attr}"
        if node.attr in _OF_A_READER and owner == "read" and not self._is_only_lines(node):
            return f"read.{node.attr}"
        return None

    def _is_called(self, node: ast.AST) -> bool:
        """Whether the name is called or subclassed, and not merely mentioned."""
        user = self.parents[node]
        called = [getattr(user, "func", None), *getattr(user, "decorator_list", ())]
        return node in called or node in getattr(user, "bases", ())

    def _dotted(self, node: ast.AST) -> str | None:
        names = []
        while isinstance(node, ast.Attribute):
            names.append(node.attr)
            node = node.value
        if isinstance(node, ast.Name) and node.id in self.imported:
            return ".".join([self.imported[node.id], *reversed(names)])
        return None

    def _sessions(self, node: ast.AST) -> Iterator[str]:
        match node:
            case ast.Assign([target], value) | ast.withitem(value, ast.expr() as target):
                made = {last_name(each) for each in ast.walk(value)}
                if made & _SESSIONS and "sparkContext" not in made:
                    yield last_name(target)
            case ast.arg(name, ast.expr() as kind) if last_name(kind) in _SESSIONS:
                yield name

    def _is_only_lines(self, method: ast.Attribute) -> bool:
        """Whether this is `read.text(path)`, of which nothing but `rdd` is asked."""
        call = self.parents[method]
        if method.attr != "text" or not isinstance(call, ast.Call):
            return False
        if len(call.args) + len(call.keywords) != 1:
            return False
        match self._user(call):
            case ast.Assign([ast.Name(name)]):
                uses = [
                    self._user(node)
                    for node in self.nodes
                    if isinstance(node, ast.Name) and node.id == name
                    if isinstance(node.ctx, ast.Load)
                ]
            case use:
                uses = [use]
        return all(isinstance(use, ast.Expr) or last_name(use) == "rdd" for use in uses)

    def _user(self, frame: ast.AST) -> ast.AST:
        """Returns what takes this DataFrame, past any `cache()`."""
        while last_name(user := self.parents[frame]) == "cache":
            frame = self.parents[user]
        return user


def _imports(node: ast.AST) -> Iterator[tuple[str, str]]:
    match node:
        case ast.Import(aliases):
            found = [(each.asname or each.name, each.name) for each in aliases]
            found += [("pyspark", "pyspark") for local, _ in found if local.startswith("pyspark.")]
        case ast.ImportFrom(str(module), aliases, 0):
            found = [(each.asname or each.name, f"{module}.{each.name}") for each in aliases]
        case _:
            found = []
    return (pair for pair in found if pair[1].partition(".")[0] == "pyspark")


def last_name(node: ast.AST) -> str:
    return node.attr if isinstance(node, ast.Attribute) else getattr(node, "id", "")
