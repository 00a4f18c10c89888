"""What a rule takes and gives. A rule is a function that proposes one kind of edit."""

import ast
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import libcst as cst

from ..scopes import Scope
from ..sites import Module
from ..source import FunctionNode, parameters
from ..syntax import Syntax, required
from .literals import KNOWN_UNITS, commonest
from .nodes import is_literal

NEARBY = 8  # variables or attributes tried in place of each
_PUNCTUATION = cst.Element | cst.DictElement | cst.Index | cst.SubscriptElement


class Rewrite(NamedTuple):
    """Puts `new` in place of `old`, which is the rule's node or another of its statement."""

    kind: str
    size: float  # from 1, for the likeliest mistake, to about 6
    old: cst.CSTNode
    new: cst.CSTNode


Rewrites = Iterator[Rewrite]
Rule = Callable[[cst.CSTNode, "RuleContext"], Rewrites]


@dataclass
class RuleContext:
    """What a rule can know about the place of its node."""

    module: Module
    syntax: Syntax
    node: cst.CSTNode
    analysed: ast.AST  # the same node in the tree that the scopes refer to
    suggested: Sequence[object] = ()  # numbers and strings of the input and the oracles
    constants: Sequence[str] = ()  # the module's, which any function could read
    is_operand: bool = False  # of the suspected operation, and not that operation itself
    in_constant: bool = False  # in the definition of a constant

    def code(self, node: cst.CSTNode) -> str:
        return self.module.text[slice(*self.syntax.span(node))]

    @cached_property
    def parent(self) -> cst.CSTNode:
        """The expression or statement that uses the node, or the keyword argument that it is."""
        return next(
            each
            for each in self.syntax.ancestors(self.node)
            if not isinstance(each, _PUNCTUATION | cst.ComparisonTarget)
            if not isinstance(each, cst.Arg) or each.keyword or each.star
        )

    @property
    def required(self) -> int:
        """The precedence that the node's place needs."""
        return required(*self.syntax.places[self.node])

    @property
    def scope(self) -> Scope:
        return self.module.scopes[self.analysed]

    @property
    def parameters(self) -> list[str]:
        """The parameters of the function around the node."""
        function = self.scope.function
        return [each.arg for each in parameters(function)] if function else []

    @property
    def is_read(self) -> bool:
        return isinstance(getattr(self.analysed, "ctx", ast.Load()), ast.Load)

    @cached_property
    def is_value(self) -> bool:
        """Whether it is a variable, or the operation's result, that something uses as data."""
        if isinstance(node := self.analysed, ast.Name):
            if node.id in ("self", "cls") or not _is_variable(self.scope.owner(node.id), node.id):
                return False
        elif self.is_operand or not isinstance(node, ast.expr):
            return False
        is_unused = isinstance(self.parent, cst.Expr)
        return self.is_read and not is_unused and not self.module.is_called(node)

    @cached_property
    def is_convertible(self) -> bool:
        """Whether it is a value that could be a number or a string, and is not a literal."""
        is_other = isinstance(self.node, cst.Comparison | cst.Tuple | cst.Dict)
        return self.is_value and not is_other and not is_literal(self.node)

    def is_defined(self, name: str) -> bool:
        """Whether the file binds the name, so that it is no builtin here."""
        return name in self.scope.owner(name).bindings

    def is_unread(self, name: str) -> bool:
        return not self.module.reads[self.scope.owner(name), name] and not name.startswith("_")

    @property
    def units(self) -> list[float]:
        """The factors between units that the file uses."""
        return [number for number in commonest(self.module)[0] if number in KNOWN_UNITS]

    @property
    def words(self) -> list[str]:
        return [each for each in self.suggested if isinstance(each, str)]

    @cached_property
    def nearby(self) -> list[str]:
        """The other variables that the function has at hand, the nearest mention first."""
        module, scope = self.module, self.scope
        if not scope.function:
            return []
        here, distances = module.span(self.analysed)[0], {}
        for other in module.walk(scope.function):
            if not isinstance(other, ast.Name | ast.arg):
                continue
            name = other.id if isinstance(other, ast.Name) else other.arg
            owner, start = module.scopes[other].owner(name), module.span(other)[0]
            is_ready = start < here or not isinstance(owner.node, FunctionNode)
            is_inside = module.scopes[other].function is scope.function
            if is_ready and is_inside and scope.owner(name) is owner and _is_variable(owner, name):
                distances[name] = abs(here - start)
        names = sorted(distances, key=distances.__getitem__)
        constants = [name for name in self.constants if not scope.owner(name).parent]
        own = getattr(self.analysed, "id", "")
        names = constants + names if own in constants else names + constants
        return [name for name in dict.fromkeys(names) if name not in (own, "self", "cls")][:NEARBY]

    def counterparts(self, node: cst.CSTNode) -> list[str]:
        """In a function of two values, returns the same part of the other: `b[1]` for `a[1]`."""
        given = self.parameters
        code = self.code(node)
        name = re.split(r"[\[.]", code)[0]
        is_pair = len(given) == 2 and name in given and not {"self", "cls"} & set(given)
        return [given[name == given[0]] + code.removeprefix(name)] if is_pair else []

    def quoted(self, string: str, like: cst.CSTNode) -> str:
        """Returns a literal with the quotes of another, in ASCII if the file is."""
        text = ascii(string) if self.module.text.isascii() else repr(string)
        is_double = self.code(like).endswith('"')
        return f'"{text[1:-1]}"' if is_double and '"' not in string and "'" not in string else text


def _is_variable(owner: Scope, name: str) -> bool:
    return any(isinstance(each, ast.Name | ast.arg) for each in owner.bindings.get(name, ()))
