"""A result that nothing reads is put to use: `df = df.dropna()` for `df.dropna()`."""

import ast
from collections.abc import Iterator

from ..sites import Module
from ..source import Splice
from .edit import Change, Edit

SIZE = 1.0
USES = 3  # of a variable, that are each tried with the unused one in its place
# Methods that change nothing, and are called only for the DataFrame, RDD or string that they give.
_PURE = frozenset(
    """filter where select selectExpr withColumn withColumns withColumnRenamed withColumnsRenamed
    drop dropna fillna fill replace distinct dropDuplicates drop_duplicates union unionAll
    unionByName join subtract exceptAll orderBy limit map flatMap mapValues sortBy
    sortByKey reduceByKey strip lstrip rstrip lower upper casefold""".split()
)


def unused_results(module: Module) -> Iterator[Edit]:
    for node in module.walk(module.tree):
        match node:
            case ast.Expr(ast.Call() as call) if uses := _later_uses(module, call):
                at = module.span(node)[0]
                yield _edit(module, call, Splice(at, at, f"{uses[0].id} = "))
            case ast.Assign([ast.Name(name) as target], ast.Call() as call):
                if not module.reads[module.scopes[target].owner(name), name]:
                    for use in _later_uses(module, call)[:USES]:
                        yield _edit(module, use, Splice(*module.span(use), name))
                elif _is_overwritten(module, node, name) and (start := _start(call)):
                    yield _edit(module, start, Splice(*module.span(start), name))


def _edit(module: Module, node: ast.expr, splice: Splice) -> Edit:
    return Change("unused", SIZE, (splice,)).at(module, module.site(node, "value"), False)


def _later_uses(module: Module, call: ast.Call) -> list[ast.Name]:
    """Returns where the same scope goes on to read the variable that the call is made on."""
    scope, start = module.scopes[call], _start(call)
    if not (start and start.id in scope.bindings):
        return []
    names = (each for each in module.walk(scope.node) if isinstance(each, ast.Name))
    uses = (each for each in names if each.id == start.id and isinstance(each.ctx, ast.Load))
    end = module.span(call)[1]
    return [each for each in uses if module.scopes[each] is scope and module.span(each)[0] > end]


def _is_overwritten(module: Module, statement: ast.stmt, name: str) -> bool:
    """Whether a loop gives the variable a value in each turn, and never reads it."""
    loop = module.parents[statement]
    reads = (e for e in ast.walk(loop) if isinstance(e, ast.Name) and isinstance(e.ctx, ast.Load))
    is_set_before = len(module.scopes[statement].bindings.get(name, ())) > 1
    return isinstance(loop, ast.For) and is_set_before and all(e.id != name for e in reads)


def _start(node: ast.expr) -> ast.Name | None:
    """Returns the variable that a chain of pure methods starts from, if it is such a chain."""
    while isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute):
        if node.func.attr not in _PURE:
            return None
        node = node.func.value
        if isinstance(node, ast.Attribute) and node.attr == "na":
            node = node.value
    return node if isinstance(node, ast.Name) else None
