"""Writes a mutation into SQL text. What it leaves alone stays as the user spelt it."""

import math
import re

from ...analyzer.logical.expressions import (
    Alias,
    Constant,
    Expression,
    FunctionCall,
    Over,
    Reference,
)
from ...analyzer.logical.functions import is_direction
from ...analyzer.logical.nodes import Aggregate, JoinType, LogicalPlan
from ...analyzer.magics import unprefixed
from ...analyzer.sources import is_config
from ..source import Splice, Unrewritable
from .locating import Extent, Locator
from .mutations import SideColumn
from .templates import fields

_LEVELS = (
    "or",
    "and",
    "not",
    "= != < <= > >= <=> is in between like",
    "+ - ||",
    "* / %",
    "negative",
)
_PRECEDENCE = {name: level for level, names in enumerate(_LEVELS) for name in names.split()}
_PRECEDENCE |= dict.fromkeys(("is distinct from", "isNull", "isNotNull"), _PRECEDENCE["is"])
_NULL_TESTS = {"isNull": "IS NULL", "isNotNull": "IS NOT NULL"}
_BOUNDS = {-math.inf: "UNBOUNDED PRECEDING", 0: "CURRENT ROW", math.inf: "UNBOUNDED FOLLOWING"}
_WINDOW = re.compile(
    r"(.*\bOVER\s*\(\s*)(PARTITION\s+BY\s+)?(.*?)(\s*\))", re.DOTALL | re.IGNORECASE
)
_UNKNOWN = {"bitwiseand", "bitwiseor", "bitwisexor", "intdiv", "regexplike", "ilike"}
_ATOM = len(_LEVELS)
_OPERATOR = re.compile(r"--[^\n]*|/\*.*?\*/|(?P<operator>[-+*/%<>=!|]+|[A-Za-z]+)", re.DOTALL)


class _Keyword(Constant):
    """Words that are written as they are."""


def join_keyword(how: JoinType) -> Expression:
    return _Keyword("JOIN" if how == "inner" else f"{how.upper()} JOIN")


def expression(
    locator: Locator, old: Expression, new: Expression, parent: Expression | LogicalPlan | None
) -> list[Splice]:
    if isinstance(parent, Aggregate) and old in parent.keys and isinstance(new, Alias):
        new = new.operands[0]  # GROUP BY takes no names
    writer = _SqlPrinter(locator, old)
    if is_config(writer.own.module.path):  # of which the run has kept only parts
        raise Unrewritable
    text, (start, end) = writer.code(new), writer.own.span
    around = writer.own.module.plain
    is_bracketed = around[:start].rstrip().endswith("(") and around[end:].lstrip().startswith(")")
    if (holder := _holder(old, parent)) and not is_bracketed:
        needed = _needed(holder, holder.operands.index(old))
        text = f"({text})" if _precedence(new) < needed else text
    if fields(writer.own.code) - fields(text):  # the patch would hold this run's value for good
        raise Unrewritable
    return [Splice(start, end, f" {text}" if around[start - 1] == text[0] == "-" else text)]


def _holder(part: Expression, within: Expression | LogicalPlan | None) -> Expression | None:
    """Returns the expression that has it as an operand, which may lie deeper than `within`."""
    roots = within.expressions if isinstance(within, LogicalPlan) else filter(None, [within])
    return next((each for root in roots for each in root.walk() if part in each.operands), None)


class _SqlPrinter:
    def __init__(self, locator: Locator, old: Expression) -> None:
        self._locator, self._old, self._written = locator, old, set(old.walk())
        self.own = self._extent(old)

    def code(self, new: Expression) -> str:
        is_negated = getattr(self._old, "function", "") == "not" and new in self._old.operands
        if is_negated and not self._locator.extent(new):  # as in `x NOT IN (1, 2)`
            return re.sub(r"(?i)\bNOT\s+", "", self.own.code, count=1)
        if new in self._written:
            return self._extent(new).code
        match new:
            case Over():
                return self._window(new)
            case SideColumn(name, [column]) if column.qualifier:
                return f"{column.qualifier}.{name}"
            case _Keyword(words):
                return str(words)
            case Constant(str(text)):
                literal = self.own.module.code(self.own.node)
                is_taken = literal.endswith("'") and not literal.endswith("'''")
                quote = '"' if is_taken and self.own.node not in self.own.module.strings else "'"
                return f"{quote}{text}{quote}"
            case Constant(value):
                return repr(value)
            case Reference(name) if isinstance(self._old, Reference) and new.location:
                return name.join(self.own.code.rsplit(self._old.name, 1))  # under its qualifier
            case Reference(name):
                return name
            case Alias(name):
                return f"{self.code(new.operands[0])} AS {name}"
            case FunctionCall():
                return self._call(new)
        raise Unrewritable

    def _window(self, new: Over) -> str:
        """Adds a frame or a key, to a window that is spelt out where it is used."""
        if not (found := _WINDOW.fullmatch(unprefixed(self.own.code))):
            raise Unrewritable
        head, partition, rest, end = (self.own.code[slice(*each)] for each in found.regs[1:])
        if new.frame and new.frame != getattr(self._old, "frame", None):
            first, last = (_BOUNDS[each] for each in new.frame[1:])
            return f"{head}{partition}{rest} ROWS BETWEEN {first} AND {last}{end}"
        if new.keys == getattr(self._old, "keys", None):
            return f"{head}{partition}{rest}, {self.code(new.order[-1])}{end}"
        key = self.code(new.operands[1])
        keys = f"{partition}{key}, " if partition else f"PARTITION BY {key}{' ' * bool(rest)}"
        return f"{head}{keys}{rest}{end}"

    def _call(self, new: FunctionCall) -> str:
        name, old = new.function, self._old
        if name in _NULL_TESTS:
            return f"{self._operand(new, 0)} {_NULL_TESTS[name]}"
        if name != name.lower():  # only PySpark has it
            raise Unrewritable
        is_renamed = isinstance(old, FunctionCall) and new.operands == old.operands
        if is_renamed and (text := self._renamed(name)):
            return text
        parts = [self._operand(new, index) for index in range(len(new.operands))]
        match name, parts, new.operands:
            case "negative", [only], _:
                return f"-{only}"
            case "not", [only], _:
                return f"NOT {only}"
            case "in", [first, *others], _:
                return f"{first} IN ({', '.join(others)})"
            case "cast", [first, _], [_, Constant(kind)]:
                return f"CAST({first} AS {str(kind).upper()})"
            case _, [only], _ if is_direction(new):
                return f"{only} {name.upper()}"
            case _, [left, right], _ if name in _PRECEDENCE:
                return f"{left}{self._gap(new)}{right}"
        return f"{name}({', '.join(parts)})"

    def _renamed(self, name: str) -> str | None:
        """Renames a function, and keeps all that is in its brackets, such as DISTINCT."""
        assert isinstance(self._old, FunctionCall)
        written, _, rest = self.own.code.partition("(")
        if written.strip().lower() == self._old.function and self._old.function not in _PRECEDENCE:
            return f"{name.upper() if written.isupper() else name}({rest}"
        if _precedence(self._old) == _ATOM and not is_direction(self._old):
            raise Unrewritable  # as for `x::int`
        return None

    def _gap(self, new: FunctionCall) -> str:
        """Returns the operator, with the line breaks and comments around the old one."""
        operator, old = new.function.upper(), self._old
        if len(old.operands) == 2 and set(old.operands) == set(new.operands):
            left, right = map(self._extent, old.operands)
            gap = self.own.module.text[left.span[1] : right.span[0]]
            found = [each for each in _OPERATOR.finditer(gap) if each["operator"]]
            if len(found) == 1 and "\n" in gap and not {"(", ")"} & set(gap):
                return f"{gap[: found[0].start()]}{operator}{gap[found[0].end() :]}"
        return f" {operator} "

    def _operand(self, new: Expression, index: int) -> str:
        code = self.code(operand := new.operands[index])
        return f"({code})" if _precedence(operand) < _needed(new, index) else code

    def _extent(self, written: Expression) -> Extent:
        if not (found := self._locator.extent(written)):
            raise Unrewritable
        return found


def _precedence(expression: Expression) -> int:
    name = expression.function if isinstance(expression, FunctionCall) else ""
    return _PRECEDENCE["="] if name in _UNKNOWN else _PRECEDENCE.get(name, _ATOM)


def _needed(parent: Expression, index: int) -> int:
    """Returns the precedence that an operand needs to stand there without brackets."""
    name = parent.function if isinstance(parent, FunctionCall) else ""
    if name in _UNKNOWN or (name == "item" and not index):
        return _ATOM
    if name not in _PRECEDENCE or (name == "in" and index):
        return 0
    is_associative = name in ("and", "or", "not") or (not index and name in "+ - || * / %".split())
    return _PRECEDENCE[name] + (not is_associative)
