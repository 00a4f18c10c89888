"""Gathers the edits of a site or of a call, in the order in which to try them."""

import ast
import re
from collections.abc import Iterable, Iterator, Sequence

from ..constants import Constants, Definition
from ..sites import BRANCHES, Module, Site
from ..source import FunctionNode, parse, spliced
from .dataflow import Dataflow
from .edit import Change, Edit, Writer
from .operations import Operations

_PLUMBING = re.compile(
    r"print|open|exit|Spark\w+|set[A-Z]\w*|config|master|appName|getOrCreate|stop|add_argument"
    r"|\w*[fF]iles?|save\w*|load|csv|json|parquet|write|info|debug|warning|error"
)


def of_site(
    module: Module, constants: Constants, site: Site, suggested: Sequence[object]
) -> Iterator[Edit]:
    operations = Operations(module, suggested, list(constants.of_module(module)))
    definition = constants.by_site.get(site)
    if definition and definition.is_constant:
        changes = operations.of_constant(definition.value)
        yield from _of_constant(constants, definition, changes)
        return
    root = definition.value if definition else module.nodes[site]
    swappable = not definition and module.scopes[root].function is not None
    if site.kind in BRANCHES:
        yield from (change.at(module, site, swappable) for change in operations.negation(root))
    is_whole = definition or site.kind in BRANCHES
    for node in module.walk(root) if is_whole else [root]:
        if node is root or node in module.operations:
            own = module.operations.get(node, site)
            yield from (change.at(module, own, swappable) for change in operations.of_site(node))


def of_call(module: Module, site: Site) -> Iterator[Edit]:
    call = module.nodes[site]
    if not (isinstance(call, ast.Call) and isinstance(call.func, ast.Attribute)):
        return
    dataflow = Dataflow(module)
    lambdas = [each for each in call.args if isinstance(each, ast.Lambda)]
    for change in dataflow.of_call(call, call.func):
        start = change.splices[0].start
        inside = [each for each in lambdas if module.span(each)[0] < start < module.span(each)[1]]
        own = module.operations.get(inside[0].body) if inside else None
        yield change.at(module, own or site, bool(inside))


def forcings(module: Module, edit: Edit) -> Iterator[Edit]:
    """Edits that make the condition which this one changes always true, and always false."""
    node = module.nodes.get(edit.site)
    for each in (node, *module.ancestors(node)) if node else ():
        parent = module.parents.get(each)
        caller = module.parents[parent] if isinstance(parent, ast.Lambda) else None
        is_filter = getattr(getattr(caller, "func", None), "attr", "") == "filter"
        is_verdict = isinstance(parent, ast.Return) and isinstance(each, ast.Compare)
        if each in module.branches or is_filter or is_verdict:
            for verdict in "True", "False":
                change = Writer(module).replace("boolean", 0, each, verdict)
                yield change.at(module, edit.site, edit.swappable)
            return
        if _is_column_condition(each, parent):
            for verdict in "| True", "& False":
                text = f"{Writer(module).operand(each)} {verdict}"
                yield Writer(module).replace("boolean", 0, each, text).at(module, edit.site, False)
            return


def _is_column_condition(node: ast.AST, parent: ast.AST | None) -> bool:
    match parent:
        case ast.Call(ast.Name(name) | ast.Attribute(attr=name), [first, *_]) if first is node:
            is_computed = isinstance(node, ast.Compare | ast.BinOp | ast.UnaryOp)
            return is_computed and name in ("when", "filter", "where")
    return False


def bypass(module: Module, site: Site) -> Edit | None:
    """The edit that keeps every record out of the branch that holds the site, if one does."""
    inner = module.nodes.get(site)
    for outer in module.ancestors(inner) if inner and module.scopes[inner].function else ():
        if isinstance(outer, ast.If | ast.IfExp) and inner is not outer.test:
            body = outer.body if isinstance(outer, ast.If) else [outer.body]
            change = Writer(module).replace("boolean", 0, outer.test, str(inner not in body))
            return change.at(module, site, swappable=True)
        if isinstance(inner := outer, FunctionNode):
            break
    return None


def is_computation(module: Module, node: ast.AST) -> bool:
    """Not what is printed, nor the paths, arguments and settings that a job is given."""
    for each in (node, *module.ancestors(node)):
        if isinstance(each, ast.Lambda):
            return True
        if isinstance(each, ast.stmt):
            break
        name = getattr(func := getattr(each, "func", None), "attr", getattr(func, "id", ""))
        is_receiver = each is not node and func and node in ast.walk(func)
        if _PLUMBING.fullmatch(name) and not is_receiver:
            return False
    return not re.search(r"\b(sys\.argv|__name__|os\.environ)\b", module.code(node))


def ordered(module: Module, edits: Iterable[Edit]) -> Iterator[Edit]:
    """Each real change once, likeliest first."""
    for edit in dict.fromkeys(sorted(edits, key=lambda edit: edit.size)):
        if edit.before != edit.after and is_valid(module, edit):
            yield edit


def is_valid(module: Module, edit: Edit) -> bool:
    """Whether it parses: an f-string, for one, does not take every quote."""
    chunk = module.chunk_at(edit.site.line)
    try:
        parse(spliced(module.text_of(chunk), edit.splices, module.starts[chunk.first - 1]))
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return False
    return True


def _of_constant(
    constants: Constants, definition: Definition, changes: Iterable[Change]
) -> Iterator[Edit]:
    made = [each for each in constants.by_site.values() if definition in each.ancestry]
    affected = [each for each in made if each.is_constant]
    swappable = any(each.reads for each in affected)
    for change in changes:
        texts = {definition: definition.edited(change.splices)}
        if all(each.is_computable(texts) for each in affected):
            yield change.at(definition.module, definition.site, swappable)
