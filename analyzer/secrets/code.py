"""The named values in a job's source, and in its variables as it runs."""

import ast
import contextlib
import functools
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from types import FunctionType, ModuleType

from ..expressions import module_of
from ..magics import parts_of
from .names import NamedValue, is_certain, is_random, may_be_secret
from .texts import in_text

# Calls that take the name of a setting and then its value.
SETTERS = frozenset("config option putenv set setExecutorEnv setIfMissing setProperty".split())
_GETTERS = frozenset("get getenv setdefault".split())  # which take a default
_COMMENT = re.compile(r"#.*")
_SETTING = re.compile(r"[\w-]+(\.[\w-]+){2,}")
_ENTRIES = 200  # of a dict of settings, at most
_LENGTH = 10_000  # of a variable's text
_DEPTH = 3


@functools.lru_cache(maxsize=64)
def in_source(text: str) -> tuple[frozenset[NamedValue], frozenset[str]]:
    """Returns the named values in a source text, and the identifiers that it uses."""
    source = _Source(text)
    return frozenset(source.named()), frozenset(source.identifiers)


class _Source:
    """A module's source. If it does not parse, it is read as plain text."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._nodes = list(ast.walk(tree)) if (tree := module_of(text)) else []
        self.identifiers = {node.id for node in self._nodes if isinstance(node, ast.Name)}
        self._assigned: dict[str, list[ast.expr]] = defaultdict(list)
        for node in self._nodes:
            match node:
                case ast.Assign([ast.Name(name)], value) | ast.AnnAssign(
                    ast.Name(name), value=ast.expr() as value
                ):
                    self._assigned[name].append(value)

    def named(self) -> Iterator[NamedValue]:
        magics = [each.arguments for each in parts_of(self._text).magics]
        for text in [*_COMMENT.findall(self._text), *magics] if self._nodes else [self._text]:
            yield from in_text(text)
        for node in self._nodes:
            if isinstance(node, ast.Constant) and isinstance(node.value, str):
                yield from in_text(node.value)
            elif isinstance(node, ast.JoinedStr):
                parts = (_text_of(e) if isinstance(e, ast.Constant) else "{}" for e in node.values)
                yield from in_text("".join(parts))
            for name, value, is_setting in _pairs(node):
                is_setting = is_setting or bool(_SETTING.fullmatch(name))
                for literal in self._literals(value, is_certain(name) or name == "auth"):
                    yield NamedValue(name, _text_of(literal), is_setting)
                    if may_be_secret(name) and (spelling := self._spelling(literal)):
                        yield NamedValue(name, spelling, is_setting)

    def _literals(
        self, node: ast.expr, inside: bool, depth: int = _DEPTH
    ) -> Iterator[ast.Constant]:
        """Yields the literals that the expression may give. With `inside`, also a collection's."""
        parts: list[ast.expr] = []
        match node:
            case ast.Constant(str() | bytes() | int()):
                yield node
            case ast.Name(name) if depth:
                parts, depth = self._assigned.get(name, []), depth - 1
            case ast.BoolOp(values=values):
                parts = values
            case ast.IfExp(body=one, orelse=other) | ast.BinOp(one, ast.Add(), other):
                parts = [one, other]
            case ast.Call(function, [_, default]) if _name_of(function) in _GETTERS:
                parts = [default]
            case ast.Call(ast.Attribute(value, "encode" | "decode" | "strip")):
                parts = [value]
            case ast.Call(_, [ast.Constant(str(text)) as value]) if is_random(text):
                parts = [] if may_be_secret(text) else [value]  # else it names one to look up
            case ast.Call(_, items) if inside and _name_of(node.func).endswith("Auth"):
                parts = items[-1:]
            case ast.Tuple(items) if inside:
                parts = items[-1:]  # after the user's name
            case ast.List(items) | ast.Dict(values=items) if inside:
                parts = items
        for part in parts:
            yield from self._literals(part, inside, depth)

    def _spelling(self, literal: ast.Constant) -> str:
        """Returns the text between the quotes, which differs from the value if it has escapes."""
        written = ast.get_source_segment(self._text.removeprefix("\ufeff"), literal) or ""
        return written.lstrip("bBrRuU").strip("'\"")


def _pairs(node: ast.AST) -> Iterator[tuple[str, ast.expr, bool]]:
    """Yields the expressions that the node names, and whether each is a setting."""
    match node:
        case ast.Assign([ast.Tuple(targets)], ast.Tuple(values)):
            yield from ((_name_of(t), v, False) for t, v in zip(targets, values, strict=False))
        case ast.Assign(targets, value):
            yield from ((_name_of(target), value, False) for target in targets)
        case ast.AnnAssign(target, value=ast.expr() as value):
            yield _name_of(target), value, False
        case ast.Dict(keys, values):
            yield from ((_name_of(k), v, False) for k, v in zip(keys, values, strict=True) if k)
        case ast.Tuple([ast.Constant(str(name)), value]) if _SETTING.fullmatch(name):
            yield name, value, True
        case ast.arguments():
            given = zip(node.args[::-1], node.defaults[::-1], strict=False)
            for parameter, default in *given, *zip(node.kwonlyargs, node.kw_defaults, strict=True):
                yield from [(parameter.arg, default, False)] if default else []
        case ast.Call(function, arguments, keywords):
            method = _name_of(function)
            match arguments:
                case [ast.Constant(str(name)), value] if method in SETTERS | _GETTERS:
                    yield name, value, method in SETTERS
            for keyword in keywords:
                names = map(_name_of, arguments) if keyword.arg == "default" else [keyword.arg]
                yield from ((name, keyword.value, method == "options") for name in names if name)


def _name_of(node: ast.expr) -> str:
    match node:
        case ast.Name(name) | ast.Attribute(attr=name) | ast.Constant(str(name)):
            return name
        case ast.Subscript(slice=ast.Constant(str(name))):
            return name
    return ""


def _text_of(literal: ast.Constant) -> str:
    value = literal.value
    return value.decode(errors="replace") if isinstance(value, bytes) else str(value)


def in_variables(variables: Mapping[str, object], depth: int = _DEPTH) -> Iterator[NamedValue]:
    """Yields the named strings in variables, small dicts and objects. It runs no user's code."""
    for name, value in list(variables.items()):
        if type(name) is not str or name.startswith("__"):
            continue
        if type(value) is str:
            # A loop over words leaves the last of them in `token`.
            if len(value) <= _LENGTH and (name != "token" or is_random(value)):
                yield NamedValue(name, value)
                yield from in_text(value)
        elif depth and len(members := _members(value)) <= _ENTRIES:
            yield from in_variables(members, depth - 1)


def _members(value: object) -> Mapping[str, object]:
    kind = type(value)
    if kind is dict:
        return value  # type: ignore[return-value]
    is_of_spark = kind.__module__.partition(".")[0] in ("bigdebug", "py4j", "pyspark")
    if is_of_spark or issubclass(kind, ModuleType | FunctionType | type):
        return {}
    try:
        members = object.__getattribute__(value, "__dict__")
    except AttributeError:
        return {}
    return members if type(members) is dict else {}


def captured_by(function: FunctionType) -> dict[str, object]:
    """Returns the variables of enclosing functions and of the module that a function reads."""
    code, module = function.__code__, function.__globals__
    captured = {name: module[name] for name in code.co_names if name in module}
    for name, cell in zip(code.co_freevars, function.__closure__ or (), strict=True):
        with contextlib.suppress(ValueError):  # it has no value yet
            captured[name] = cell.cell_contents
    return captured
