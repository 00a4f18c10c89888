"""The small slips that a Column expression or a frame's method may hold."""

import ast
import dataclasses
import functools
import re
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from pyspark.sql.types import DataType, NumericType, StructType

from ....rewriter.edits.edit import Change, Edit, Kind, Writer, put
from ....rewriter.program import Program
from ....rewriter.relational.places import Place
from ....rewriter.sites import Site
from ....runner.dataframe.terms import Term
from . import mentions, sql
from .columns import Columns
from .omissions import Clues
from .spelling import Speller

LIKELY = 3.2  # the size of the least likely of Python's own edits that is worth a Spark job

_OF_PYTHON = {"operator", "comparison", "constant", "order", "drop"}
_NOT_FOR_COLUMNS = re.compile(r"//|\b(in|is|not|if|or)\b|\^")
_JOINS = ("left", "inner", "right", "outer")
_TAKE_VALUES = {"lit", "when", "otherwise", "isin", "like", "rlike", "contains", "startswith"}
_TAKE_VALUES |= {"endswith", "split", "regexp_extract", "regexp_replace", "date_format", "to_date"}
_TAKE_VALUES |= {"to_timestamp", "unix_timestamp", "from_unixtime", "date_trunc", "concat_ws"}
_NEEDLESS = {"distinct", "dropDuplicates", "drop_duplicates", "dropna", "fillna", "limit", "cast"}

Rows = Callable[[int], Sequence[Any]]  # some of a frame's


class Slips:
    def __init__(
        self, program: Program, columns: Columns, suggested: Sequence[object], rows: Rows
    ) -> None:
        self._program, self._columns = program, columns
        self._suggested, self._rows = suggested, rows

    def of(self, term: Term) -> Iterator[Edit]:
        place = self._columns.places[term.id]
        module, node = place
        site = place.step() if term.kind != "column" else place.site()
        if own := module.operations.get(node):
            every = self._program.edits(own, self._suggested)
            found = (each for each in every if is_likely(each) and _suits(term, each))
            yield from (dataclasses.replace(each, site=site) for each in found)
        changes = [*_of_call(term, place), *_of_operator(place)]
        changes += mentions.slips(term, place, self._clues(term))
        yield from (each.at(module, site, False) for each in changes)
        yield from (each for each, holder in self._in_sql(term.id) if not holder)

    def of_literal(self, site: Site) -> Iterator[Edit]:
        """Of a number that a variable brings into a Column expression."""
        module = self._program.module(site.file)
        if module and site.kind == "value" and re.fullmatch(r"[\d.]+", site.code):
            for size, text in sql.near(site.code):
                yield put("constant", size, module.extent(site), text).at(module, site, False)

    def of_fragment(self, site: Site) -> Iterator[Edit]:
        """Of an expression in SQL text, and of none within it."""
        for edit, holder in self._in_sql(self._columns.texts.terms[site]):
            if holder and dataclasses.replace(site, kind=holder.kind) == holder:
                yield edit

    def _in_sql(self, term: int) -> Iterator[tuple[Edit, Site | None]]:
        """Each with the smallest known operation that holds it."""
        module, texts = self._columns.places[term].module, self._columns.texts
        known = [(site, module.extent(site)) for site, id in texts.terms.items() if id == term]
        known.sort(key=lambda each: (len(each[0].code), each[0].kind != "call"))
        clues = self._clues(self._columns.terms[term])
        for node in texts.literals.get(term, ()):
            offset = module.span(node)[0]
            for kind, size, span, text, around in sql.slips(module.code(node), clues):
                start, end = offset + span[0], offset + span[1]
                holder = next((s for s, (a, b) in known if a <= start and end <= b), None)
                site = holder or module.site(node, "call", (offset + around[0], offset + around[1]))
                yield put(kind, size, (start, end), text).at(module, site, False), holder

    def _clues(self, term: Term) -> Clues:
        columns = self._columns
        found = {
            name: (frame, kind)
            for frame in columns.frames_under(term)
            for name, kind in _fields(columns.run.whole.rebuilder[frame].schema)
        }

        def values(name: str) -> list[Any]:
            path = name.split(".")
            rows = self._rows(found[name][0])
            return [functools.reduce(lambda row, part: row and row[part], path, r) for r in rows]

        kinds = {name: _kind(kind) for name, (_, kind) in found.items()}
        return Clues(kinds, columns.words, values, columns.symptoms, columns.made)


def _fields(struct: StructType) -> Iterator[tuple[str, DataType]]:
    """The columns that need no quoting, and the fields within them."""
    for each in (each for each in struct if each.name.isidentifier()):
        yield each.name, each.dataType
        if isinstance(each.dataType, StructType):
            yield from ((f"{each.name}.{name}", kind) for name, kind in _fields(each.dataType))


def _kind(kind: DataType) -> str:
    return "number" if isinstance(kind, NumericType) else kind.simpleString()


def _of_call(term: Term, place: Place) -> Iterator[Change]:
    module, node = place
    if not isinstance(node, ast.Call):
        return
    writer = Writer(module)
    for rank, other in enumerate(sql.siblings(term.method)):
        yield _renamed(place, other, "sibling", sql.sibling_size(term.method, other, rank))
    if term.method in _NEEDLESS and isinstance(node.func, ast.Attribute):
        end = module.grouped(node.func.value)[1]
        yield put("drop", 2.6, (end, module.span(node)[1]), "")
    match term.method:
        case "cast" | "astype":
            yield _renamed(place, "try_cast", "guard", 3)
            for argument in node.args:
                yield writer.replace("conversion", 2, argument, '"double"')
        case "to_date" | "to_timestamp" | "element_at":
            yield _renamed(place, f"try_{term.method}", "guard", 3)
        case "join":
            given = [*node.args[2:], *(k.value for k in node.keywords if k.arg == "how")]
            for rank, how in enumerate(_JOINS):
                size = 2 + 0.5 * rank
                if given:
                    yield writer.replace("join", size, given[0], f'"{how}"')
                elif how != "inner":
                    yield writer.with_argument("join", size, node, f'how="{how}"')
            yield from _without_duplicates(writer, node)
        case "union" | "unionAll" | "unionByName":
            end = module.span(node)[1]
            yield put("distinct", 3, (end, end), ".distinct()")
        case "orderBy" | "sort" if term.kind == "frame" and not node.keywords:
            yield writer.with_argument("direction", 2.5, node, "ascending=False")


def _renamed(place: Place, name: str, kind: Kind, size: float) -> Change:
    """A call of another function. One that goes by a bare name is imported."""
    module, node = place
    assert isinstance(node, ast.Call)
    if isinstance(node.func, ast.Attribute):
        return put(kind, size, Writer(module).attribute(node.func), name)
    spelt = Speller(module)
    return spelt.imported(put(kind, size, module.span(node.func), spelt(name)))


def _without_duplicates(writer: Writer, join: ast.Call) -> Iterator[Change]:
    for side in join.args[:1]:
        frame = writer.operand(side)
        yield writer.replace("distinct", 3, side, f"{frame}.distinct()")
        given = [*join.args[1:2], *(each.value for each in join.keywords if each.arg == "on")]
        for keys in filter(_is_names, given):
            names = writer.module.code(keys)
            names = names if isinstance(keys, ast.List) else f"[{names}]"
            yield writer.replace("distinct", 3.2, side, f"{frame}.dropDuplicates({names})")


def _of_operator(place: Place) -> Iterator[Change]:
    module, node = place
    writer = Writer(module)
    match node:
        case ast.Compare(left, [ast.NotEq()], [right]):
            text = f"~{writer.operand(left)}.eqNullSafe({writer.operand(right, 0)})"
            yield writer.replace("comparison", 1.2, node, text, 7)
        case ast.BinOp(left, ast.Sub(), right) if _is_backwards(place, left, right):
            yield writer.swap(sql.BACKWARDS, left, right)
        case ast.BinOp(left, ast.Div(), right) if not isinstance(right, ast.Constant):
            spelt = Speller(module)
            text = f"{spelt('try_divide')}({writer.operand(left, 0)}, {writer.operand(right, 0)})"
            yield spelt.imported(writer.replace("guard", 3, node, text))


def _is_backwards(place: Place, left: ast.expr, right: ast.expr) -> bool:
    """People take a share from the whole, and an earlier value from a later one."""
    module, node = place
    is_factor = isinstance(getattr(module.parents[node], "op", None), ast.Mult)
    is_share = is_factor and getattr(right, "value", None) in (1, 100)
    return is_share or sql.is_earlier(module.code(left), module.code(right))


def _suits(term: Term, edit: Edit) -> bool:
    """Most strings name a column or an option, and few arguments are interchangeable."""
    if edit.kind == "constant" and edit.before[:1] in "'\"":
        return term.method in _TAKE_VALUES or term.method.startswith("__")
    if edit.kind == "order":
        return term.method.startswith("__") or term.method in (*sql.ORDERED, "between")
    return term.kind == "column" or edit.kind != "drop"


def is_likely(edit: Edit) -> bool:
    """Whether one of Python's own edits is worth a Spark job."""
    is_text = edit.kind == "constant" and edit.before[:1] in "'\"" and len(edit.before) > 42
    is_new = _NOT_FOR_COLUMNS.search(edit.after) and not _NOT_FOR_COLUMNS.search(edit.before)
    return edit.kind in _OF_PYTHON and edit.size <= LIKELY and not (is_text or is_new)


def _is_names(node: ast.expr) -> bool:
    parts = node.elts if isinstance(node, ast.List) else [node]
    return all(isinstance(each, ast.Constant) for each in parts)


def same_place(site: Site, place: Place) -> bool:
    return place.module.operations.get(place.node) == site
