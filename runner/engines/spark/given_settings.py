"""Looks, before a script runs, for a setting that the embedded engine would refuse."""

import ast
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from ...sources import parsed
from ...surface.context.defaults import (
    FOLDER_VARIABLES,
    JAVA_OPTIONS,
    SUBMIT_VARIABLE,
    default_settings,
    java_settings,
    submitted_settings,
)
from ...surface.settings import Setting, Use, first_unheeded, with_remote
from .needs import Need, last_name

_SETTERS = frozenset({"config", "set", "setAll", "setConf", "setIfMissing", "setSystemProperty"})
_KEYWORDS = frozenset({"key", "map", "pairs"})
_HOLDERS = frozenset({"SparkConf", "SparkContext", "builder", "conf", "getConf"})
_READERS = frozenset({"textFile", "wholeTextFiles", "binaryFiles", "binaryRecords", "pickleFile"})
_WRITERS = frozenset({"saveAsTextFile", "saveAsPickleFile"})
_UNKNOWN = ("", "")  # a setting whose name is computed


def first_setting(sources: Mapping[str, str], arguments: Sequence[str]) -> Need | None:
    """Returns the first setting that could change what the job does with files.

    Its file is "" if it is a default.
    """
    modules = {file: _SettingsScan(parsed(source)) for file, source in sources.items()}
    use = Use.RUN
    for module in modules.values():
        use |= module.use()
    if use != Use.RUN:
        use = with_remote(use, [*sources.values(), *arguments])
    if name := _first(list(default_settings().items()), use):
        return Need("", 0, f"The setting {name}")
    for file, module in modules.items():
        for line, settings in sorted(module.settings()):
            if name := _first(settings, use):
                return Need(file, line, f"The setting {name}")
            if _UNKNOWN in settings and use != Use.RUN:
                return Need(file, line, "A setting with a computed name")
    return None


def _first(settings: list[Setting], use: Use) -> str | None:
    return first_unheeded([*settings, *java_settings(dict(settings).get(JAVA_OPTIONS, ""))], use)


class _SettingsScan:
    def __init__(self, tree: ast.Module) -> None:
        self.nodes = list(ast.walk(tree))
        self.values: dict[str, list[ast.AST]] = defaultdict(list)  # all that each name is given
        for node in self.nodes:
            match node:
                case (
                    ast.Assign([target, *_], value)
                    | ast.AnnAssign(target, _, ast.expr() as value)
                    | ast.AugAssign(target, _, value)
                    | ast.For(target, value)
                    | ast.comprehension(target, value)
                ):
                    self._bind(target, value)
                case ast.arg(name):
                    self.values[name].append(node)
                case ast.Call(ast.Attribute(ast.Name(name), "update" | "append" | "extend")):
                    self.values[name] += node.args

    def use(self) -> Use:
        attributes = [node for node in self.nodes if isinstance(node, ast.Attribute)]
        names = {node.attr for node in attributes}
        reads_text = any(
            each.attr == "text" and last_name(each.value) == "read" for each in attributes
        )
        return (
            (Use.READ if names & _READERS else Use.RUN)
            | (Use.WRITE if names & _WRITERS else Use.RUN)
            | (Use.READ_TEXT if reads_text else Use.RUN)
        )

    def settings(self) -> Iterator[tuple[int, list[Setting]]]:
        """Yields each line that may give settings, with those settings."""
        for node in self.nodes:
            match node:
                case ast.Call(ast.Attribute(owner, method) as function) if method in _SETTERS:
                    given = node.args or [k.value for k in node.keywords if k.arg in _KEYWORDS]
                    value = str(getattr(given[-1], "value", "")) if len(given) > 1 else ""
                    names = self._names(given[0], frozenset()) if given else []
                    found = [(name, value if name else "") for name in names]
                    if _UNKNOWN not in found or self._holds_settings(owner, frozenset()):
                        yield function.end_lineno or node.lineno, found
                case ast.Assign([ast.Subscript(slice=ast.Constant(variable))], text):
                    if variable == SUBMIT_VARIABLE and isinstance(text, ast.Constant):
                        yield node.lineno, list(submitted_settings(str(text.value)))
                    elif variable in (SUBMIT_VARIABLE, *FOLDER_VARIABLES):
                        yield node.lineno, [_UNKNOWN]

    def _bind(self, target: ast.AST, value: ast.AST) -> None:
        match target:
            case ast.Tuple([first, *rest]):
                self._bind(first, value)
                for each in rest:
                    self._bind(each, ast.Pass())  # which has no known value
            case ast.Subscript(ast.Name(name), key):
                self.values[name].append(key)
            case _:
                self.values[last_name(target)].append(value)

    def _names(self, node: ast.AST | None, seen: frozenset[str]) -> list[str]:
        """Returns the names in a string, a pair, or a collection of either, or "" if computed."""
        parts: Sequence[ast.AST | None]
        match node:
            case ast.Constant(str(name)):
                return [name]
            case ast.Name(name) if name in self.values and name not in seen:
                parts, seen = self.values[name], seen | {name}
            case ast.Dict(keys):
                parts = keys
            case ast.Tuple([ast.Constant() as first, _]):
                parts = [first]
            case ast.List(items) | ast.Tuple(items):
                parts = items
            case ast.Call(ast.Attribute(table, "items")):
                parts = [table]
            case _:
                return [""]
        return [name for part in parts for name in self._names(part, seen)]

    def _holds_settings(self, node: ast.AST, seen: frozenset[str]) -> bool:
        names = {last_name(each) for each in ast.walk(node)} - {""}
        if isinstance(node, ast.arg):
            names.add(node.arg)
        return bool(names & _HOLDERS) or any(
            self._holds_settings(value, seen | names)
            for name in names - seen
            for value in self.values.get(name, ())
        )
