"""A result that nothing reads is put to use: `df = df.dropna()` for `df.dropna()`."""

import ast
import difflib
from collections.abc import Iterator
from typing import NamedTuple

from ..sites import Module
from ..source import Splice
from .edit import Change, Edit

SIZE = 1.0
USES = 3  # of a variable, that are each tried with the unused one in its place
MISSPELT = 0.8  # the likeness of two names
# Methods that change nothing, and are called only for the DataFrame, RDD or string that they give.
_PURE = frozenset(
    """filter where select selectExpr withColumn withColumns withColumnRenamed withColumnsRenamed
    drop dropna fillna fill replace distinct dropDuplicates drop_duplicates union unionAll
    unionByName join subtract exceptAll orderBy limit map flatMap mapValues sortBy
    sortByKey reduceByKey strip lstrip rstrip lower upper casefold""".split()
)


class Unused(NamedTuple):
    edit: Edit
    evidence: str  # such as "nothing reads the value that line 4 gives `kept`"


def unused_results(module: Module) -> Iterator[Unused]:
    for node in module.walk(module.tree):
        match node:
            case ast.Expr(ast.Call() as call) if start := _start(call):
                is_shared = _is_read_elsewhere(module, node, start.id)
                if is_shared or _later_uses(module, node, {start.id}):
                    at = module.span(node)[0]
                    edit = _edit(module, call, Splice(at, at, f"{start.id} = "))
                    yield Unused(edit, "nothing reads its result")
            case ast.Assign([ast.Name(name) as target]) if not name.startswith("_"):
                evidence = f"nothing reads the value that line {node.lineno} gives `{name}`"
                yield from (Unused(each, evidence) for each in _of_variable(module, node, target))


def _of_variable(module: Module, statement: ast.Assign, target: ast.Name) -> Iterator[Edit]:
    name, value = target.id, statement.value
    if not (sources := _sources(module, value)):
        return
    if overwriting := _overwriting(module, statement, name):
        uses = _later_uses(module, statement, sources - {name})
        uses = [each for each in uses if module.span(each)[0] < module.span(overwriting)[1]]
    elif not _is_read(module, statement, name):
        uses = _later_uses(module, statement, sources - {name})
        others = module.scopes[target].bindings.keys() - {name, *sources}
        for meant in difflib.get_close_matches(name, others, 1, MISSPELT):
            if _later_uses(module, statement, {meant}):
                yield _edit(module, value, Splice(*module.span(target), meant))
    else:
        uses = [*filter(None, [_start(value)])] * _is_lost_in_loop(module, statement, name)
    for use in uses[:USES]:
        yield _edit(module, use, Splice(*module.span(use), name))


def _edit(module: Module, node: ast.expr, splice: Splice) -> Edit:
    return Change("unused", SIZE, (splice,)).at(module, module.site(node, "value"), False)


def _sources(module: Module, value: ast.expr) -> set[str]:
    """Returns the variables that a value is made from, if making it is all that the code does."""
    match value:
        case ast.Name(name):
            return {name}
        case ast.Call(ast.Name(function), [ast.Name(name), *_]):
            bindings = module.scopes[value].owner(function).bindings.get(function, ())
            ends = [each.body[-1] for each in bindings if isinstance(each, ast.FunctionDef)]
            return {name} if any(isinstance(e, ast.Return) and e.value for e in ends) else set()
        case ast.Call(ast.Attribute(attr=method), arguments) if start := _start(value):
            added = arguments if method.startswith("union") else ()
            return {start.id, *(each.id for each in added if isinstance(each, ast.Name))}
    return set()


def _later_uses(module: Module, statement: ast.stmt, names: set[str]) -> list[ast.Name]:
    """Returns where the same scope goes on to read any of those variables of its own."""
    scope, end = module.scopes[statement], module.span(statement)[1]
    reads = (each for name in names & scope.bindings.keys() for each in _reads(scope.node, name))
    later = (e for e in reads if module.scopes[e] is scope and module.span(e)[0] > end)
    return sorted(later, key=module.span)


def _reads(root: ast.AST, name: str) -> list[ast.Name]:
    names = (each for each in ast.walk(root) if isinstance(each, ast.Name) and each.id == name)
    return [each for each in names if isinstance(each.ctx, ast.Load)]


def _is_read(module: Module, statement: ast.Assign, name: str) -> bool:
    """A variable that only grows, as `total = total.union(part)` does, is not read by that."""
    owner = module.scopes[statement].owner(name)
    if _is_read_elsewhere(module, statement, name):
        return True
    if statement is not module.parents[max(owner.bindings[name], key=module.span)]:
        return True  # its last assignment stands for them all
    reads = (e for e in _reads(owner.node, name) if module.scopes[e].owner(name) is owner)
    return not all(_is_own_upkeep(module, each) for each in reads)


def _is_read_elsewhere(module: Module, statement: ast.stmt, name: str) -> bool:
    """Whether it is a global that another cell of the notebook reads."""
    is_global = module.scopes[statement].owner(name).node is module.tree
    return is_global and any(_reads(each.tree, name) for each in module.other_cells)


def _is_own_upkeep(module: Module, read: ast.Name) -> bool:
    match module.parents[read]:
        case ast.Compare(_, [ast.Is() | ast.IsNot()], [ast.Constant(None)]):
            return True
    return _assigns(next(e for e in module.ancestors(read) if isinstance(e, ast.stmt)), read.id)


def _assigns(statement: ast.stmt, name: str) -> bool:
    match statement:
        case ast.Assign([ast.Name(target)]):
            return target == name
    return False


def _overwriting(module: Module, statement: ast.Assign, name: str) -> ast.stmt | None:
    """Returns the later statement of its block that replaces the value before anything reads it."""
    scope, holder = module.scopes[statement], module.parents[statement]
    if isinstance(holder, ast.Try):
        return None
    block = next(e for _, e in ast.iter_fields(holder) if isinstance(e, list) and statement in e)
    for later in block[block.index(statement) + 1 :]:
        is_left = any(isinstance(each, ast.Break | ast.Continue) for each in ast.walk(later))
        if is_left or _reads(later, name):
            return None
        if _assigns(later, name):
            assert isinstance(later, ast.stmt)
            reads = _reads(scope.owner(name).node, name)
            return later if all(module.scopes[each] is scope for each in reads) else None
    return None


def _is_lost_in_loop(module: Module, statement: ast.stmt, name: str) -> bool:
    """Whether a loop gives the variable a value in each turn, and never reads it."""
    loop = module.parents[statement]
    is_set_before = len(module.scopes[statement].bindings.get(name, ())) > 1
    return isinstance(loop, ast.For) and is_set_before and not _reads(loop, name)


def _start(node: ast.expr) -> ast.Name | None:
    """Returns the variable that a chain of pure methods starts from, if it is such a chain."""
    if not isinstance(node, ast.Call):
        return None
    while isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute):
        if node.func.attr not in _PURE:
            return None
        node = node.func.value
        if isinstance(node, ast.Attribute) and node.attr == "na":
            node = node.value
    return node if isinstance(node, ast.Name) else None
