"""Finds where a schema declares a column."""

import ast
import re
from collections.abc import Iterator

from ..program import Program
from ..sites import Module, Site
from ..texts import TextFile


def declaration_of(program: Program, name: str) -> Site | None:
    """Returns None unless the job's Python has exactly one, as a field or within DDL."""
    modules = (each for each in program.modules if not isinstance(each, TextFile))
    found = [site for module in modules for site in _declarations(module, name)]
    return found[0] if len(found) == 1 else None


def _declarations(module: Module, name: str) -> Iterator[Site]:
    in_ddl = re.compile(
        rf"""(?:^|["',])\s*(`?{re.escape(name)}`?:?\s+\w+(?:\([\d, ]*\))?)\s*(?:$|["',])""", re.M
    )
    for node in ast.walk(module.tree):
        match node:
            case ast.Call(
                ast.Name(called) | ast.Attribute(attr=called), [ast.Constant(own), _, *_]
            ):
                if own == name and called == "StructField":
                    yield module.site(node, "call")
                elif own == name and called == "add":
                    yield module.method_site(node)
            case ast.Constant(str()) if node in module.scopes:
                for each in in_ddl.finditer(module.text, *module.span(node)):
                    if not each[1].lower().endswith((" desc", " asc")):
                        yield module.site(node, "value", each.span(1))
