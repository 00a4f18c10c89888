"""How an edit names a function of `pyspark.sql.functions` in the file at hand."""

import ast

from ..sites import Module
from ..source import Splice

FUNCTIONS = "functions"  # the name that an edit imports them by


class Functions:
    """Names functions for one edit, and collects the import that those names need."""

    def __init__(self, module: Module) -> None:
        self._module = module
        self.imports: set[Splice] = set()

    def spelt(self, name: str) -> str:
        module, last = self._module, None
        for node in module.tree.body:
            match node:
                case ast.ImportFrom("pyspark.sql.functions", names):
                    if found := [each for each in names if each.name in (name, "*")]:
                        return found[0].asname or name
                case ast.ImportFrom("pyspark.sql", names):
                    if found := [each for each in names if each.name == "functions"]:
                        return f"{found[0].asname or 'functions'}.{name}"
                case ast.Import(names):
                    if found := [each for each in names if each.name == "pyspark.sql.functions"]:
                        return f"{found[0].asname or found[0].name}.{name}"
            last = node if isinstance(node, ast.Import | ast.ImportFrom) else last
        at = module.span(last)[1] if last else module.starts[module.preamble]
        line = f"from pyspark.sql import {FUNCTIONS}"
        self.imports.add(Splice(at, at, module.newline + line if last else line + module.newline))
        return f"{FUNCTIONS}.{name}"
