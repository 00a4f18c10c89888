"""How an edit names a function of `pyspark.sql.functions` in the script at hand."""

import ast
from typing import Any

from pyspark.sql import functions

from ....rewriter.edits.edit import Change
from ....rewriter.program import Program
from ....rewriter.sites import Module
from ....rewriter.source import Splice
from . import sql
from .omissions import WRAPPERS

FUNCTIONS = "functions"  # the name that an edit imports them by
_BROUGHT_IN = ("try_divide", "try_to_date", "try_to_timestamp", "try_element_at", "col", "lit")


class Speller:
    """For one edit. It keeps the import that its names take."""

    def __init__(self, module: Module) -> None:
        self._module = module
        self._imports: set[Splice] = set()

    def __call__(self, name: str) -> str:
        spelt, imports = function(self._module, name)
        self._imports.update(imports)
        return spelt

    def imported(self, change: Change) -> Change:
        return change._replace(splices=(*self._imports, *change.splices))


def function(module: Module, name: str) -> tuple[str, tuple[Splice, ...]]:
    """How the module can spell one of `pyspark.sql.functions`, and the import which that takes."""
    last = None
    for node in module.tree.body:
        match node:
            case ast.ImportFrom("pyspark.sql.functions", names):
                if found := [each for each in names if each.name in (name, "*")]:
                    return found[0].asname or name, ()
            case ast.ImportFrom("pyspark.sql", names):
                if found := [each for each in names if each.name == "functions"]:
                    return f"{found[0].asname or 'functions'}.{name}", ()
            case ast.Import(names):
                if found := [each for each in names if each.name == "pyspark.sql.functions"]:
                    return f"{found[0].asname or found[0].name}.{name}", ()
        last = node if isinstance(node, ast.Import | ast.ImportFrom) else last
    at = module.span(last)[1] if last else 0
    newline = "\r\n" if "\r\n" in module.text else "\n"
    statement = f"from pyspark.sql import functions as {FUNCTIONS}"
    text = newline + statement if last else statement + newline
    return f"{FUNCTIONS}.{name}", (Splice(at, at, text),)


def spellings(program: Program) -> dict[str, Any]:
    """The names that an edit may bring into a function which never used them."""
    found: dict[str, Any] = {FUNCTIONS: functions}
    for module in program.modules:
        bound = {each.id for each in module.scopes if _is_stored(each)}  # type: ignore[attr-defined]
        bound |= {getattr(each, "name", "") for each in module.functions}
        for name in {*" ".join(sql.SIBLINGS).split(), *_BROUGHT_IN, *WRAPPERS} & set(
            dir(functions)
        ):
            holder, dot, _ = function(module, name)[0].partition(".")
            if holder not in bound and holder != "pyspark":
                found[holder] = functions if dot else getattr(functions, name)
    return found


def _is_stored(node: ast.AST) -> bool:
    return isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)
