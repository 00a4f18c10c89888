"""Edits that fix the outcome of a condition, to show whether a repair does no more than that."""

import ast
from collections.abc import Iterator

from ..sites import Module, Site
from ..source import FunctionNode
from .edit import Change, Edit


def forcings(module: Module, edit: Edit) -> Iterator[Edit]:
    """Yields the edits that make the condition around `edit` always true, and always false."""
    node = module.nodes.get(edit.site)
    for each in (node, *module.ancestors(node)) if node else ():
        parent = module.parents.get(each)
        caller = module.parents[parent] if isinstance(parent, ast.Lambda) else None
        is_filter = getattr(getattr(caller, "func", None), "attr", "") == "filter"
        is_verdict = isinstance(parent, ast.Return) and isinstance(each, ast.Compare)
        if each in module.branches or is_filter or is_verdict:
            for verdict in "True", "False":
                yield _forced(module, each, verdict).at(module, edit.site, edit.swappable)
            return
        if _is_column_condition(each, parent):
            for verdict in "| True", "& False":
                code = f"({module.code(each)}) {verdict}"
                yield _forced(module, each, code).at(module, edit.site, False)
            return


def bypass(module: Module, site: Site) -> Edit | None:
    """Returns the edit that keeps every record out of the branch that holds the site, if any."""
    inner = module.nodes.get(site)
    for outer in module.ancestors(inner) if inner and module.scopes[inner].function else ():
        if isinstance(outer, ast.If | ast.IfExp) and inner is not outer.test:
            body = outer.body if isinstance(outer, ast.If) else [outer.body]
            return _forced(module, outer.test, str(inner not in body)).at(module, site, True)
        if isinstance(inner := outer, FunctionNode):
            break
    return None


def _forced(module: Module, condition: ast.AST, code: str) -> Change:
    return Change("boolean", 0, (module.replace(module.span(condition), code),))


def _is_column_condition(node: ast.AST, parent: ast.AST | None) -> bool:
    match parent:
        case ast.Call(ast.Name(name) | ast.Attribute(attr=name), [first, *_]) if first is node:
            is_computed = isinstance(node, ast.Compare | ast.BinOp | ast.UnaryOp)
            return is_computed and name in ("when", "filter", "where")
    return False
