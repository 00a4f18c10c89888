"""Stretches of source text, to tell whether a reported operation is the faulty one."""

import ast
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Span:
    """Offsets into a job's source, which is ASCII, so bytes and characters count alike."""

    start: int
    end: int

    @staticmethod
    def offset(source: str, line: int, column: int) -> int:
        return sum(map(len, source.splitlines(keepends=True)[: line - 1])) + column

    @classmethod
    def of(cls, node: Any, source: str) -> "Span":
        start = cls.offset(source, node.lineno, node.col_offset)
        return cls(start, cls.offset(source, node.end_lineno, node.end_col_offset))

    @classmethod
    def changed(cls, before: str, after: str) -> "Span":
        """The part of `after` that differs from `before`; empty for a deletion."""
        start = _shared(before, after)
        return cls(start, len(after) - _shared(before[start:][::-1], after[start:][::-1]))

    def __len__(self) -> int:
        return self.end - self.start

    def moved(self, by: int) -> "Span":
        return Span(self.start + by, self.end + by)

    def holds(self, other: "Span") -> bool:
        return self.start <= other.start and other.end <= self.end

    def within(self, outer: "Span") -> "Span":
        """The part of this span that lies in `outer`, or all of `outer` if none does."""
        start, end = max(self.start, outer.start), min(self.end, outer.end)
        return Span(start, end) if start < end else outer


@dataclass(frozen=True)
class Target:
    """What a report must point at: the change, and no more than the operation that holds it."""

    file: str
    operation: Span
    change: Span

    @classmethod
    def at(cls, file: str, source: str, operation: Span, change: Span) -> "Target":
        """The definition of a module's constant counts as one operation."""
        for statement in ast.parse(source).body:
            match statement:
                case ast.Assign([ast.Name(name)]) if name.isupper():
                    if (definition := Span.of(statement, source)).holds(operation):
                        return cls(file, definition, change)
        return cls(file, operation, change)

    def is_hit_by(self, file: str, span: Span) -> bool:
        return file == self.file and self.operation.holds(span) and span.holds(self.change)


def _shared(a: str, b: str) -> int:
    """The length of the common prefix."""
    differing = (n for n, pair in enumerate(zip(a, b, strict=False)) if pair[0] != pair[1])
    return next(differing, min(len(a), len(b)))


def spans_of(source: str) -> Iterator[tuple[Span, ast.AST]]:
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.expr | ast.Assign | ast.AugAssign):
            yield Span.of(node, source), node
