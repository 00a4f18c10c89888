"""A file of SQL or of configuration, as a module that holds nothing but strings."""

import ast

from ..analyzer.sources import Setting, is_sql, settings, statements
from .sites import Module
from .source import Span


class TextFile(Module):
    """Each statement or value is a string, which has its own span and no quotes."""

    def _parse(self) -> ast.Module:
        self.settings: dict[ast.expr, Setting] = {}
        if is_sql(self.path):
            strings = list(map(self._string, statements(self.text)))
        else:
            self.settings = {self._string(each.span): each for each in settings(self.text)}
            strings = list(self.settings)
        self.strings = strings
        return ast.Module([ast.copy_location(ast.Expr(each), each) for each in strings], [])

    def _string(self, span: Span) -> ast.expr:
        (line, column), (end_line, end_column) = map(self._position, span)
        return ast.Constant(
            self.text[slice(*span)],
            lineno=line,
            col_offset=column,
            end_lineno=end_line,
            end_col_offset=end_column,
        )

    def _position(self, offset: int) -> tuple[int, int]:
        line, column = self.place(offset)
        return line, len(self.lines[line - 1][:column].encode())
