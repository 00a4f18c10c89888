"""Whether a function compares data with `is`, which tells a value from its stored copy."""

import ast
import builtins
import enum
import inspect
from collections.abc import Mapping
from typing import Any

from ..expressions import Definition


def compares_data(function: Definition, variables: Mapping[str, Any]) -> bool:
    """Whether the function compares data with `is`. `variables` are those that it captures."""

    def value_of(node: ast.expr) -> object:
        match node:
            case ast.Constant(value):
                return value
            case ast.Call(ast.Name("type")) | ast.Attribute(_, "__class__"):
                return type
            case ast.Name(name):
                return variables.get(name, getattr(builtins, name, node))
            case ast.Attribute(whole, name) if isinstance(owner := value_of(whole), enum.EnumType):
                return owner.__members__.get(name, node)
            case ast.Attribute(whole, name) if not isinstance(owner := value_of(whole), ast.AST):
                return inspect.getattr_static(owner, name, node)
        return node

    def is_unique(node: ast.expr) -> bool:
        value = value_of(node)
        is_marker = value is None or value is ... or value is NotImplemented
        return is_marker or type(value) is object or isinstance(value, bool | type | enum.Enum)

    return any(
        isinstance(comparison, ast.Is | ast.IsNot) and not (is_unique(left) or is_unique(right))
        for node in ast.walk(function)
        if isinstance(node, ast.Compare)
        for left, comparison, right in zip(
            [node.left, *node.comparators], node.ops, node.comparators, strict=False
        )
    )
