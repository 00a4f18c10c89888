"""A cell of a notebook, or a Databricks source file: Python, with statements of SQL among it."""

import ast
from functools import cached_property

from ..analyzer.magics import parts_of, unprefixed
from ..analyzer.sources import statements
from .sites import Module
from .source import Chunk, first_line, parse


class NotebookModule(Module):
    def _parse(self) -> ast.Module:
        self._python, magics, _ = parts_of(self.text)
        self.plain = unprefixed(self.text)
        tree = parse(self._python, self.path)
        sql = self.add_strings(span for each in magics for span in statements(each.sql))
        tree.body = sorted([*tree.body, *sql], key=lambda statement: statement.lineno)
        return tree

    def text_of(self, chunk: Chunk) -> str:
        return self._python[self.starts[chunk.first - 1] : self.starts[chunk.last]]

    @cached_property
    def preamble(self) -> int:
        """All the lines before the first that is plain Python."""
        lines = (first_line(each) - 1 for each in self.tree.body)
        plain = (at for at in lines if self._python.startswith(self.lines[at], self.starts[at]))
        return next(plain, len(self.lines))
