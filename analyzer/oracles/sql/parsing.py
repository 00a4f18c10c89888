"""Parses a SQL condition into Python's syntax tree. Only the driver imports it."""

import ast
import functools
import itertools
from datetime import timedelta
from decimal import Decimal
from typing import Any

from sqlglot import TokenType, exp
from sqlglot.dialects import Spark
from sqlglot.errors import ParseError, SqlglotError

from .functions import COALESCING, FUNCTIONS
from .values import SqlError

_OURS = "function "  # before a name, it keeps sqlglot from rewriting the call
_INFIX = ("like", "ilike", "rlike", "div")  # may also come before a parenthesis
_NAMED = {*FUNCTIONS, *COALESCING}.difference(_INFIX)
_COMPARISONS: dict[type, ast.cmpop] = {
    exp.EQ: ast.Eq(),
    exp.NEQ: ast.NotEq(),
    exp.LT: ast.Lt(),
    exp.LTE: ast.LtE(),
    exp.GT: ast.Gt(),
    exp.GTE: ast.GtE(),
    exp.Is: ast.Is(),
}
_ARITHMETIC: dict[type, ast.operator] = {
    exp.Add: ast.Add(),
    exp.Sub: ast.Sub(),
    exp.Mul: ast.Mult(),
    exp.Div: ast.Div(),
    exp.Mod: ast.Mod(),
}
_CALLS: dict[type, str] = {
    exp.NullSafeEQ: "equal_null",
    exp.IntDiv: "div",
    exp.DPipe: "concat",
    exp.Like: "like",
    exp.ILike: "ilike",
    exp.RegexpLike: "rlike",
}
_CASTS = {"TEXT": "string", "TIMESTAMPTZ": "timestamp", "TIMESTAMPNTZ": "timestamp"}
_CASTS |= {name: name.lower() for name in "TINYINT SMALLINT INT BIGINT DOUBLE BOOLEAN DATE".split()}


def parse_condition(text: str) -> ast.expr:
    """Raises `SyntaxError` if it is not SQL, and `SqlError` for SQL that we do not evaluate."""
    dialect = Spark()
    try:
        tokens = dialect.tokenize(text)
        for token, following in itertools.pairwise(tokens):
            is_call = following.token_type == TokenType.L_PAREN and text[token.end].isalpha()
            if is_call and token.text.lower() in _NAMED:
                token.token_type, token.text = TokenType.VAR, _OURS + token.text.lower()
        match dialect.parser().parse_into(exp.Condition, tokens, text):
            case [exp.Expr() as tree]:
                return _translate(tree)
        raise SyntaxError("it is not one condition")
    except ParseError as error:
        near = next((each["highlight"] for each in error.errors if each.get("highlight")), "")
        raise SyntaxError(f"invalid syntax{f' near {near!r}' * bool(near)}") from None
    except (SqlglotError, RecursionError):
        raise SyntaxError("invalid syntax") from None


def _translate(node: exp.Expr) -> ast.expr:
    tree = _positive(node)
    return ast.UnaryOp(ast.Not(), tree) if node.args.get("negate") else tree


def _positive(node: exp.Expr) -> ast.expr:
    this, other, given = node.this, node.expression, node.args
    match node:
        case exp.Paren():
            return _translate(this)
        case exp.Literal() | exp.RawString():
            return _constant(_number(this) if node.is_number else this)
        case exp.Null() | exp.Boolean():
            return _constant(this)
        case exp.Interval() if this.name.isdigit() and node.text("unit") in ("DAY", "DAYS"):
            return _constant(timedelta(int(this.name)))
        case exp.Column() if isinstance(this, exp.Identifier):
            first, *fields = (part.name for part in node.parts)
            column: ast.expr = ast.Name(first)
            return functools.reduce(ast.Attribute, fields, column)
        case exp.Dot() if isinstance(other, exp.Identifier):
            return ast.Attribute(_translate(this), other.name)
        case exp.Bracket() if len(node.expressions) == 1 and "source_offset" not in given:
            return ast.Subscript(_translate(this), _translate(node.expressions[0]))
        case exp.Tuple():
            return _tuple(node)
        case exp.And() | exp.Or():
            connective = ast.And() if isinstance(node, exp.And) else ast.Or()
            return ast.BoolOp(connective, list(map(_translate, node.flatten())))
        case exp.Not() | exp.Neg():
            sign = ast.Not() if isinstance(node, exp.Not) else ast.USub()
            return ast.UnaryOp(sign, _translate(this))
        case exp.Between() if not given.get("symmetric"):
            low, middle, high = map(_translate, (given["low"], this, given["high"]))
            return ast.Compare(low, [ast.LtE(), ast.LtE()], [middle, high])
        case exp.In() if node.expressions:
            return ast.Compare(_translate(this), [ast.In()], [_tuple(node)])
        case exp.NullSafeNEQ():
            return ast.UnaryOp(ast.Not(), _call("equal_null", this, other))
        case exp.Escape() if isinstance(this, exp.Like | exp.ILike):
            call = _call(_CALLS[type(this)], this.this, this.expression, other)
            return ast.UnaryOp(ast.Not(), call) if this.args.get("negate") else call
        case exp.Case():
            return _case(this, given["ifs"], given.get("default"))
        case exp.If():
            return _case(None, [node], given.get("false"))
        case exp.Cast() if not given.get("safe") and (cast := _cast(this, node.to)):
            return cast
        case exp.Anonymous():
            return _call(node.name.removeprefix(_OURS), *node.expressions)
    if comparison := _COMPARISONS.get(type(node)):
        return ast.Compare(_translate(this), [comparison], [_translate(other)])
    if operation := _ARITHMETIC.get(type(node)):
        return ast.BinOp(_translate(this), operation, _translate(other))
    if name := _CALLS.get(type(node)):
        return _call(name, this, other)
    raise SqlError(f"`{node.sql('spark').replace(_OURS.upper(), '')}` is not supported")


def _constant(value: Any) -> ast.expr:
    return ast.Constant(value)


def _number(text: str) -> int | float | Decimal:
    return int(text) if text.isdigit() else float(text) if "e" in text.lower() else Decimal(text)


def _tuple(node: exp.Expr) -> ast.expr:
    return ast.Tuple(list(map(_translate, node.expressions)))


def _call(name: str, *arguments: exp.Expr) -> ast.expr:
    return ast.Call(ast.Name(name), list(map(_translate, arguments)), [])


def _case(subject: exp.Expr | None, branches: list[exp.If], default: exp.Expr | None) -> ast.expr:
    tree = _translate(default or exp.Null())
    for branch in reversed(branches):
        test = _translate(branch.this)
        test = ast.Compare(_translate(subject), [ast.Eq()], [test]) if subject else test
        tree = ast.IfExp(test, _translate(branch.args["true"]), tree)
    return tree


def _cast(value: exp.Expr, target: exp.DataType) -> ast.expr | None:
    if target.is_type("decimal"):
        places = target.expressions[1].this if target.expressions[1:] else exp.Literal.number(0)
        return _call("cast_decimal", value, places)
    name = None if target.expressions else _CASTS.get(target.this.name)
    return _call(name, value) if name else None
