"""Terms: Python expressions, as text, that say what a run of steps makes of a record `x`.

`item0`, `item1`... stand for the items of its flatMaps. A literal field of a record is written
`field(1)`, which tells it from a 1 that is part of some calculation.
"""

import ast
import copy
import functools
import re
from collections.abc import Iterator, Mapping
from typing import Any

from ..expressions import parse, substitute

# str, int, float or bool; WORDS; a tuple of kinds; or None if it is not known.
Kind = Any
Kinds = Mapping[str, Kind]
WORDS = "a list of str"
_NUMBERS = (int, float, bool)
_SYMBOL = re.compile(r"x|item\d+")
_TEXT_METHODS = {
    **dict.fromkeys(
        "lower upper casefold title capitalize strip lstrip rstrip replace".split(), str
    ),
    **dict.fromkeys("startswith endswith isalpha isalnum isdigit islower isupper".split(), bool),
    "split": WORDS,
    "count": int,
}
# A run of steps is compared with its version in each earlier run, and most terms recur.
_remembered = functools.lru_cache(maxsize=1024)
_CONVERSIONS = {"formatted": str, "len": int, "int": int, "float": float, "str": str, "bool": bool}


def _unpacked(value: Any, count: int) -> tuple[Any, ...]:
    if len(items := tuple(value)) != count:
        raise ValueError
    return items


HELPERS = {"field": lambda value: value, "unpacked": _unpacked, "formatted": str.format}


def without_f_strings(statement: ast.stmt) -> ast.stmt:
    """Returns a copy that calls `formatted` instead.

    Not every term can be written inside an f-string.
    """

    def template(joined: ast.expr, values: list[ast.expr]) -> Iterator[str]:
        assert isinstance(joined, ast.JoinedStr)
        for part in joined.values:
            match part:
                case ast.Constant(str(text)):
                    yield text.replace("{", "{{").replace("}", "}}")
                case ast.FormattedValue(value, conversion, spec):
                    values.append(Unformat().visit(value))
                    yield "{" + (f"!{conversion:c}" if conversion > 0 else "")
                    yield "".join([":", *template(spec, values), "}"]) if spec else "}"

    class Unformat(ast.NodeTransformer):
        def visit_JoinedStr(self, node: ast.JoinedStr) -> ast.expr:
            values: list[ast.expr] = []
            text = "".join(template(node, values))
            return ast.Call(ast.Name("formatted"), [ast.Constant(text), *values], [])

    rewritten: ast.stmt = Unformat().visit(copy.deepcopy(statement))
    return rewritten


@_remembered
def instantiate(template: str, function: str, record: str, item: str = "y") -> str:
    """Fills in an `Each` template for the record, with the term `function` of `a` for `f`."""

    class Instantiate(ast.NodeTransformer):
        def visit_Call(self, node: ast.Call) -> ast.expr:
            self.generic_visit(node)
            return substitute(parse(function), {"a": node.args[0]})

    applied = Instantiate().visit(parse(template))
    return ast.unparse(substitute(applied, {"x": parse(record), "y": parse(item)}))


@_remembered
def simplify(term: str) -> str:
    """Takes apart the tuples that it builds only to index."""

    class Simplify(ast.NodeTransformer):
        def visit(self, node: ast.AST) -> ast.AST:
            match self.generic_visit(node):
                case ast.Call(ast.Name("unpacked"), [ast.Tuple(items) as whole, ast.Constant(n)]):
                    return whole if len(items) == n and _is_plain(items) else node
                case ast.Subscript(ast.Tuple(items), at) if _is_plain(items):
                    index = _index(at)
                    if index is not None and -len(items) <= index < len(items):
                        return items[index]
                case ast.Subscript(ast.Call(ast.Name("unpacked"), [whole, _]), at):
                    return ast.Subscript(whole, at)
            return node

    return ast.unparse(Simplify().visit(parse(term)))


@_remembered
def set_aside(term: str) -> tuple[str, ...]:
    """Returns the parts that `simplify` removes, which are still evaluated and might raise."""
    parts: list[str] = []
    for node in ast.walk(parse(term)):
        match node:
            case ast.Subscript(ast.Tuple() | ast.Call(ast.Name("unpacked")) as whole):
                parts.append(simplify(ast.unparse(whole)))
    return tuple(dict.fromkeys(reversed(parts)))


@_remembered
def mark_fields(term: str) -> str:
    def marked(node: ast.expr) -> ast.expr:
        if isinstance(node, ast.Tuple):
            return ast.Tuple([marked(item) for item in node.elts])
        return parse(f"field({ast.unparse(node)})") if isinstance(node, ast.Constant) else node

    return ast.unparse(marked(parse(term)))


def plain(term: str) -> str:
    """Returns the term as the script would write it, without the helpers."""

    class WithoutHelpers(ast.NodeTransformer):
        def visit_Call(self, node: ast.Call) -> ast.AST:
            match self.generic_visit(node):
                case ast.Call(ast.Name("field" | "unpacked"), [value, *_]):
                    return value
                case ast.Call(ast.Name("formatted"), [template, *values]):
                    return ast.Call(ast.Attribute(template, "format"), values, [])
            return node

    return ast.unparse(WithoutHelpers().visit(parse(term)))


def conjuncts(term: str) -> list[str]:
    match parse(term):
        case ast.BoolOp(ast.And(), parts):
            return [each for part in parts for each in conjuncts(ast.unparse(part))]
    return [term]


@_remembered
def express(term: str, record: str) -> str | None:
    """Rewrites the term over the fields of `record`, if they hold all that it reads."""
    places = dict(_fields(parse(record), "_record"))

    class Express(ast.NodeTransformer):
        def visit(self, node: ast.AST) -> ast.AST:
            if isinstance(node, ast.expr) and (place := places.get(ast.unparse(node))):
                return parse(place)
            return self.generic_visit(node)

    expressed = Express().visit(parse(term))
    assert isinstance(expressed, ast.expr)
    if any(isinstance(n, ast.Name) and _SYMBOL.fullmatch(n.id) for n in ast.walk(expressed)):
        return None
    return ast.unparse(substitute(expressed, {"_record": parse("x")}))


def reads_only(term: str, part: int) -> bool:
    """Whether it reads nothing of the pair `x` but the key (0) or the value (1)."""
    return express(term, f"(x[{part}],)") is not None


def sees_types(term: str) -> bool:
    """Whether it might tell apart equal keys: 1 and 1.0, or one instant in two time zones."""
    return not all(map(_is_blind, ast.walk(parse(term))))


@_remembered
def certain(term: str) -> frozenset[str]:
    """Returns the parts that are evaluated whenever the term is."""

    def walk(node: ast.AST) -> Iterator[str]:
        if isinstance(node, ast.expr):
            yield ast.unparse(node)
        match node:
            case ast.BoolOp(_, [first, *_]) | ast.IfExp(first) | ast.Compare(first, [_, _, *_]):
                yield from walk(first)
            case _:
                for child in ast.iter_child_nodes(node):
                    yield from walk(child)

    return frozenset(walk(parse(term)))


def risks(term: str, safe: set[str], kinds: Kinds) -> list[str]:
    """Returns the outermost parts that might raise, given some that are known not to."""

    def walk(node: ast.expr) -> list[str]:
        source = ast.unparse(node)
        if source in safe:
            return []
        operands = _operands_if_total(node, kinds)
        if operands is None:
            return [source]
        inner = [risk for operand in operands for risk in walk(operand)]
        return [source] if inner and isinstance(node, ast.BoolOp | ast.IfExp) else inner

    return walk(parse(term))


def kind_of(term: str | ast.expr, kinds: Kinds) -> Kind:
    """Returns what it evaluates to, if it does not raise."""
    match parse(term) if isinstance(term, str) else term:
        case ast.Constant(value) if type(value) in (str, *_NUMBERS):
            return type(value)
        case ast.Name(name):
            return kinds.get(name)
        case ast.Tuple(items) if _is_plain(items):
            return tuple(kind_of(item, kinds) for item in items)
        case ast.Call(ast.Name("field" | "unpacked"), [value, *_]):
            return kind_of(value, kinds)
        case ast.Call(ast.Name(name)):
            return _CONVERSIONS.get(name)
        case ast.Call(ast.Attribute(text, method)) if kind_of(text, kinds) is str:
            return _TEXT_METHODS.get(method)
        case ast.Subscript(whole, at):
            kind, index = kind_of(whole, kinds), _index(at)
            if isinstance(kind, tuple) and index is not None and -len(kind) <= index < len(kind):
                return kind[index]
            if kind in (str, WORDS):
                return kind if isinstance(at, ast.Slice) else str
        case ast.BinOp(
            left, ast.Add() | ast.Sub() | ast.Mult() | ast.FloorDiv() | ast.Mod(), right
        ):
            if (kind := kind_of(left, kinds)) in (int, float, str) and kind is kind_of(
                right, kinds
            ):
                return kind
    return None


def has_exact_kind(kind: Kind) -> bool:
    """Whether nothing can tell equal values of that kind apart."""
    return all(map(has_exact_kind, kind)) if isinstance(kind, tuple) else kind in (str, int, bool)


def has_truth(term: str | ast.expr, kinds: Kinds) -> bool:
    """Whether asking if its value is true cannot raise, as it does for a NumPy array."""
    match node := parse(term) if isinstance(term, str) else term:
        case ast.Constant() | ast.List() | ast.UnaryOp(ast.Not()):
            return True
        case ast.Compare(_, [ast.Is() | ast.IsNot() | ast.In() | ast.NotIn()]):
            return True
        case ast.Compare(left, _, others):
            return all(_is_builtin(each, kinds) for each in (left, *others))
        case ast.BoolOp(_, items):
            return all(has_truth(item, kinds) for item in items)
    return kind_of(node, kinds) is not None


def _is_builtin(node: ast.expr, kinds: Kinds) -> bool:
    """Whether it is made of numbers and text alone, so that `==` cannot raise."""

    def is_known(kind: Kind) -> bool:
        return all(map(is_known, kind)) if isinstance(kind, tuple) else kind is not None

    if isinstance(node, ast.Tuple | ast.List | ast.Set):
        return all(_is_builtin(item, kinds) for item in node.elts)
    if isinstance(node, ast.UnaryOp):
        return isinstance(node.operand, ast.Constant)
    return isinstance(node, ast.Constant) or is_known(kind_of(node, kinds))


def _operands_if_total(node: ast.expr, kinds: Kinds) -> list[ast.expr] | None:
    """Returns the node's operands, or None if its own operation may raise."""

    def are(kind: Kind, *operands: ast.expr) -> bool:
        return all(kind_of(operand, kinds) is kind for operand in operands)

    match node:
        case ast.Constant() | ast.Name() | ast.UnaryOp(ast.USub(), ast.Constant()):
            return []
        case ast.Tuple(items) | ast.List(items) if _is_plain(items):
            return items
        case ast.BoolOp(_, items) if all(has_truth(item, kinds) for item in items[:-1]):
            return items
        case ast.UnaryOp(ast.Not(), operand) if has_truth(operand, kinds):
            return [operand]
        case ast.Call(ast.Name("field"), [operand]):
            return [operand]
        case ast.IfExp(test, body, other) if has_truth(test, kinds):
            return [test, body, other]
        case ast.Compare(left, [comparison], [right]) if _compares(left, comparison, right, kinds):
            return [left, *(right.elts if isinstance(right, ast.Set) else [right])]
        case ast.BinOp(left, ast.Add(), right) if are(str, left, right):
            return [left, right]
        case ast.BinOp(left, ast.Add() | ast.Sub() | ast.Mult(), right):
            return [left, right] if are(int, left, right) or are(float, left, right) else None
        case ast.BinOp(left, ast.Mod() | ast.FloorDiv(), ast.Constant(int(divisor))) if divisor:
            return [left] if are(int, left) else None
        case ast.Call(ast.Name("len"), [sized], []) if kind_of(sized, kinds) in (str, WORDS):
            return [sized]
        case ast.Call(ast.Name("unpacked"), [whole, ast.Constant(count)]):
            kind = kind_of(whole, kinds)
            return [whole] if isinstance(kind, tuple) and len(kind) == count else None
        case ast.Call(ast.Attribute(text, method), arguments, []) if are(str, text):
            literals = [each.value for each in arguments if isinstance(each, ast.Constant)]
            if method in _TEXT_METHODS and len(literals) == len(arguments):
                return [text] if _works_on_text(method, literals) else None
        case ast.Subscript(whole, ast.Slice(lower, upper, None)):
            bounds = all(each is None or _index(each) is not None for each in (lower, upper))
            return [whole] if bounds and kind_of(whole, kinds) in (str, WORDS) else None
        case ast.Subscript(whole, at) if isinstance(kind := kind_of(whole, kinds), tuple):
            index = _index(at)
            return [whole] if index is not None and -len(kind) <= index < len(kind) else None
    return None


def _compares(left: ast.expr, comparison: ast.cmpop, right: ast.expr, kinds: Kinds) -> bool:
    mine, theirs = kind_of(left, kinds), kind_of(right, kinds)
    are_builtin = _is_builtin(left, kinds) and _is_builtin(right, kinds)
    if isinstance(comparison, ast.Is | ast.IsNot):
        return True
    if isinstance(comparison, ast.Eq | ast.NotEq):
        return are_builtin
    if not isinstance(comparison, ast.In | ast.NotIn):
        return (mine is theirs is str) or (mine in _NUMBERS and theirs in _NUMBERS)
    hashed = isinstance(right, ast.Set) or bool(re.fullmatch(r"members_\w+", ast.unparse(right)))
    return (
        (isinstance(right, ast.Tuple | ast.List) and are_builtin)
        or (hashed and mine in (str, *_NUMBERS))
        or (mine is str and theirs in (str, WORDS))
    )


def _works_on_text(method: str, arguments: list[Any]) -> bool:
    """Whether the `str` method takes these arguments. If so, it raises on no text."""
    try:
        getattr("", method)(*arguments)
    except (TypeError, ValueError):
        return False
    return True


def _is_blind(node: ast.AST) -> bool:
    match node:
        case ast.Call(ast.Name(name)):
            return name in ("len", "abs", "int", "float", "bool", "field", "unpacked")
        case ast.Call(function):
            return isinstance(function, ast.Attribute)
        case ast.Attribute(_, method):
            return method in _TEXT_METHODS
        case ast.BinOp(left, ast.Add(), right):
            return str in (kind_of(left, {}), kind_of(right, {}))
        case ast.BinOp(_, operation):
            return isinstance(operation, ast.FloorDiv)
    return not isinstance(node, ast.Is | ast.IsNot)


def _fields(node: ast.expr, place: str) -> Iterator[tuple[str, str]]:
    yield ast.unparse(node), place
    if isinstance(node, ast.Tuple | ast.List) and _is_plain(node.elts):
        for at, item in enumerate(node.elts):
            yield from _fields(item, f"{place}[{at}]")


def _is_plain(items: list[ast.expr]) -> bool:
    return not any(isinstance(item, ast.Starred) for item in items)


def _index(node: ast.expr) -> int | None:
    source = ast.unparse(node)
    return int(source) if re.fullmatch(r"-?\d+", source) else None
