"""Slips in how a call names a column: another was meant, or something around it is missing."""

import ast
import itertools
from collections.abc import Iterator
from typing import NamedTuple

from ....rewriter.edits.edit import Change, Writer, binding, put
from ....rewriter.relational.places import Place
from ....rewriter.sites import Module
from ....rewriter.source import Span
from ....runner.dataframe.terms import Term
from .omissions import Clues, Omission
from .spelling import Speller

ALIKE = 4  # other columns tried in place of one

_NAMES_IT = {"alias", "name", "withColumn", "withColumnRenamed", "lit", "toDF", "expr", "when"}
_KEEP_THE_NAME = {"select", "groupBy", "groupby", "rollup", "cube"}
_SORTING = {"orderBy", "sort"}
_ARITHMETIC = (ast.Add, ast.Sub, ast.Mult, ast.Div)


class Mention(NamedTuple):
    name: str
    span: Span  # of the name alone
    node: ast.expr  # a Column, or the string that stands for one


def slips(term: Term, place: Place, clues: Clues) -> Iterator[Change]:
    module, node = place
    for each in _mentions(term, place):
        for more, other in itertools.islice(clues.alike(each.name), ALIKE):
            yield put("variable", 2.4 + more, each.span, other)
        yield from _compared(place, each, clues)
        if term.method in _SORTING:
            yield _descending(module, each.node)
        elif each.node is not node and _takes_a_column(term, each):
            alias = f'.alias("{each.name}")' if term.method in _KEEP_THE_NAME else ""
            for omission in clues.of_column(each.name, _is_arithmetic(node)):
                yield _restored(module, each.node, omission, alias)
    if _is_arithmetic(node) and not _is_arithmetic(module.parents[node]):
        yield from (_restored(module, node, each) for each in clues.of_arithmetic())


def _mentions(term: Term, place: Place) -> Iterator[Mention]:
    """By the call itself, or by a `col` or its like among the call's operands."""
    module, node = place
    match node:
        case ast.Call(method, given) if term.method not in ("col", "column"):
            parts = [getattr(method, "value", None), *given, *(k.value for k in node.keywords)]
        case _:
            parts = [node, *ast.iter_child_nodes(node)]
    for each in (one for part in parts for one in getattr(part, "elts", [part])):
        match each:
            case ast.Attribute(ast.Name(), name) if each is not getattr(node, "func", None):
                yield Mention(name, Writer(module).attribute(each), each)
            case ast.Subscript(slice=ast.Constant(str(name)) as text) | ast.Call(
                ast.Name("col" | "column") | ast.Attribute(attr="col" | "column"),
                [ast.Constant(str(name)) as text],
            ):
                yield Mention(name, _inside(module, text), each)
            case ast.Constant(str(name)) if term.method not in _NAMES_IT and _is_read(term, node):
                yield Mention(name, _inside(module, each), each)


def _is_read(term: Term, node: ast.expr) -> bool:
    """Whether its strings name columns. A Column's own methods take them as values."""
    is_function = term.kind != "column" or term.owner or term.method == "__call__"
    return isinstance(node, ast.Call) and bool(is_function) and term.method not in ("col", "column")


def _takes_a_column(term: Term, mention: Mention) -> bool:
    is_text = isinstance(mention.node, ast.Constant)
    return not is_text or term.kind == "column" or term.method in (*_KEEP_THE_NAME, "partitionBy")


def _compared(place: Place, mention: Mention, clues: Clues) -> Iterator[Change]:
    """Other values of the column, in place of those that it is compared with."""
    match place.node:
        case ast.Compare(left, _, texts) | ast.Call(ast.Attribute(left, "isin"), texts) if (
            left is mention.node
        ):
            for each in (one for text in texts for one in getattr(text, "elts", [text])):
                if isinstance(each, ast.Constant) and isinstance(each.value, str):
                    for size, other in clues.meant(mention.name, each.value):
                        yield put("constant", size, _inside(place.module, each), other)
                        yield from _other_cases(place, each, f'"{other}"', size + 0.4)


def _other_cases(place: Place, text: ast.expr, other: str, size: float) -> Iterator[Change]:
    """A case was forgotten: one more to let through, or one that `!=` lets through."""
    writer = Writer(place.module)
    both = f"{place.module.code(text)}, {other}"
    match place.node:
        case ast.Compare(left, [ast.Eq()]):
            either = f"{writer.operand(left)}.isin({both})"
            yield writer.replace("comparison", size, place.node, either)
        case ast.Compare(left, [ast.NotEq()]):
            alone = f"{writer.operand(left)} == {other}"
            yield writer.replace("comparison", size, place.node, alone, binding(place.node))
        case ast.Call():
            yield put("constant", size, place.module.span(text), both)


def _descending(module: Module, key: ast.expr) -> Change:
    spelt, writer = Speller(module), Writer(module)
    code = writer.operand(key)
    text = f"{spelt('desc')}({code})" if isinstance(key, ast.Constant) else f"{code}.desc()"
    return spelt.imported(writer.replace("direction", 1.6, key, text))


def _restored(module: Module, node: ast.expr, omission: Omission, alias: str = "") -> Change:
    spelt, writer = Speller(module), Writer(module)
    kind, size, form, function, column = omission
    tightness = 0 if function else 7 if form[0] == "-" else 6 if form.split()[1] in "*/" else 5
    value = writer.operand(node, tightness)
    if isinstance(node, ast.Constant) and not function:
        value = f"{spelt('col')}({value})"
    text = form.format(
        value=value,
        function=function and spelt(function),
        column=column and f'{spelt("col")}("{column}")',
        zero="{zero}" in form and f"{spelt('lit')}(0)",
    )
    if alias:
        text = (text if function else f"({text})") + alias
    holds = binding(ast.parse(f"({text})", mode="eval").body)
    return spelt.imported(writer.replace(kind, size, node, text, holds))


def _is_arithmetic(node: ast.AST) -> bool:
    return isinstance(node, ast.BinOp) and isinstance(node.op, _ARITHMETIC)


def _inside(module: Module, text: ast.AST) -> Span:
    start, end = module.span(text)
    return start + 1, end - 1
