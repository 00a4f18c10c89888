"""A file of SQL or of configuration, as a module that holds nothing but strings."""

import ast

from ..analyzer.sources import Setting, is_sql, settings, statements
from .sites import Module


class TextFile(Module):
    """Each statement or value is a string, which has its own span and no quotes."""

    def _parse(self) -> ast.Module:
        found = [] if is_sql(self.path) else list(settings(self.text))
        body = self.add_strings(
            statements(self.text) if is_sql(self.path) else (e.span for e in found)
        )
        self.settings: dict[ast.expr, Setting] = dict(zip(self.strings, found, strict=False))
        return ast.Module(body, [])
