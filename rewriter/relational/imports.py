"""How an edit names a function of `pyspark.sql.functions` in the file at hand."""

import ast

from ..sites import Module
from ..source import Splice

FUNCTIONS = "functions"  # the name that an edit imports them by


class Functions:
    """Names functions for one edit, and collects the import that those names need."""

    def __init__(self, module: Module) -> None:
        self._module = module
        self._statements = [e for each in (module, *module.other_cells) for e in each.tree.body]
        self.imports: set[Splice] = set()

    def spelt(self, name: str) -> str:
        for node in self._statements:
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
        return f"{self._alias() or self._imported(FUNCTIONS)}.{name}"

    def _alias(self) -> str | None:
        """A cell of an open session is seen without the one that imported them."""
        for node in ast.walk(self._module.tree):
            match node:
                case ast.Call(ast.Attribute(ast.Name(alias), "col" | "lit" | "when" | "expr")):
                    if not any(alias in each.bindings for each in self._module.scopes.values()):
                        return alias
        return None

    def window(self) -> str:
        """Returns the name of the class `Window`."""
        for node in self._statements:
            match node:
                case ast.ImportFrom("pyspark.sql" | "pyspark.sql.window", names):
                    if found := [each for each in names if each.name in ("Window", "*")]:
                        return found[0].asname or "Window"
        return self._imported("Window")

    def _imported(self, name: str) -> str:
        module = self._module
        imports = [e for e in module.tree.body if isinstance(e, ast.Import | ast.ImportFrom)]
        at = module.span(imports[-1])[1] if imports else module.starts[module.preamble]
        line, newline = f"from pyspark.sql import {name}", module.newline
        self.imports.add(Splice(at, at, newline + line if imports else line + newline))
        return name
