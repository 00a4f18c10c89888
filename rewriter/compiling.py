"""Compiles a piece of a file, and pairs code objects with the functions in its tree."""

import __future__

import ast
import warnings
from collections.abc import Sequence
from types import CodeType

from ..analyzer.expressions import nested_code
from .source import FunctionNode, Source, first_line, name_of


def compile_part(tree: ast.Module, source: Source) -> CodeType:
    """Compiles `tree` under the name and the `__future__` imports of `source`."""
    flags = 0
    for statement in source.tree.body:
        if isinstance(statement, ast.ImportFrom) and statement.module == "__future__":
            for feature in statement.names:
                flags |= getattr(__future__, feature.name).compiler_flag
    with warnings.catch_warnings(action="ignore"):
        code: CodeType = compile(tree, source.path, "exec", flags, dont_inherit=True)
    return code


def function_of(code: CodeType, functions: Sequence[FunctionNode]) -> FunctionNode | None:
    """Finds which of `functions`, listed outer ones first, compiles to `code`."""
    named = [
        function
        for function in functions
        if name_of(function) == code.co_name and first_line(function) == code.co_firstlineno
    ]
    if len(named) < 2:
        return named[0] if named else None
    # Lambdas of one line: the innermost whose body holds one of the instructions.
    spans = [
        ((line, column), (end_line, end_column))
        for line, end_line, column, end_column in code.co_positions()
        if line and end_line and column is not None and end_column
    ]
    for function in reversed(named):
        body = function.body if isinstance(function, ast.Lambda) else function
        start, end = (body.lineno, body.col_offset), (body.end_lineno, body.end_col_offset)
        if any(start <= first and last <= end for first, last in spans):
            return function
    return None


def codes_by_function(
    code: CodeType, functions: Sequence[FunctionNode]
) -> dict[FunctionNode, CodeType]:
    return {node: each for each in nested_code(code) if (node := function_of(each, functions))}
