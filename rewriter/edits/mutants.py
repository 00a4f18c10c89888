"""Compiles edited functions. Only the top-level statements that the edits touch are compiled."""

import ast
import itertools
from collections import defaultdict
from collections.abc import Iterable, Mapping
from types import CodeType
from typing import Any

from ...analyzer.expressions import nested_code
from ..compiling import codes_by_function, compile_part
from ..constants import Constants, Definition
from ..sites import Module
from ..source import Chunk, FunctionNode, Source, Splice, spliced
from ..variants import Substitute
from .edit import Edit

_numbers = itertools.count()  # mutants may share a namespace


class EditedCode:
    def __init__(
        self, modules: Mapping[str, Module], constants: Constants, edits: Iterable[Edit]
    ) -> None:
        self._splices: dict[Module, list[Splice]] = defaultdict(list)
        self._names: dict[str, object] = {}
        self._defaults: dict[ast.AST, dict[str, object]] = defaultdict(dict)
        self._kept: dict[FunctionNode, tuple[str, ...]] = {}
        self._constants = constants
        redefined: dict[Definition, list[Splice]] = defaultdict(list)
        for edit in edits:
            if not edit.swappable:
                raise ValueError("this edit needs the driver run again")
            definition = constants.by_site.get(edit.site)
            splices = redefined[definition] if definition else self._splices[modules[edit.file]]
            splices += edit.splices
        self._texts = {each: each.edited(splices) for each, splices in redefined.items()}
        for definition in constants.by_site.values() if redefined else ():
            if definition.is_constant and not redefined.keys().isdisjoint(definition.ancestry):
                self._redefine(definition)
        self._codes: dict[FunctionNode, CodeType] = {}
        for module, splices in self._splices.items():
            chunks = {(c := module.chunk_at(module.place(s.start)[0])).first: c for s in splices}
            for chunk in chunks.values():
                self._compile(module, chunk)

    def substitute(
        self, module: Module, function: FunctionNode, original: CodeType
    ) -> Substitute | None:
        code, defaults = self._codes.get(function), self._defaults.get(function, {})
        if code is None:
            return Substitute(original, defaults=defaults) if defaults else None
        if code.co_freevars != original.co_freevars:  # the closure's cells must all stay
            self._kept[function] = original.co_freevars
            self._compile(module, module.chunk_at(function.lineno))
            code = self._codes[function]
        # A function is pickled with only the globals that it used to read.
        names: dict[str, object] = {}
        self._supply(module, _globals(code) - _globals(original), names)
        return Substitute(code, names | self._names, defaults)

    def _supply(self, module: Module, wanted: set[str], names: dict[str, object]) -> None:
        """Adds the globals that can be had without the script: constants, helpers and imports."""
        for name in wanted - names.keys():
            match module.scopes[module.tree].bindings.get(name):
                case [_] if constant := self._constants.of_module(module).get(name):
                    names[name] = constant.evaluate(self._texts)
                case [ast.FunctionDef(decorator_list=[], args=ast.arguments(defaults=[])) as node]:
                    names[name] = None  # it may call itself
                    read = {each.id for each in ast.walk(node) if isinstance(each, ast.Name)}
                    self._supply(module, read, names)
                    exec(compile_part(ast.Module([node], []), module), names)
                case [ast.alias() as node] if module.parents[node] in module.tree.body:
                    statement: Any = module.parents[node]
                    if not getattr(statement, "level", 0):
                        exec(compile_part(ast.Module([statement], []), module), names)

    def _redefine(self, definition: Definition) -> None:
        """Makes the constant's readers read a new global instead, so that no state is touched."""
        value, module = definition.evaluate(self._texts), definition.module
        reads = definition.reads
        if isinstance(target := definition.target, ast.arg):
            self._defaults[module.scopes[target].node][target.arg] = value
            is_remade = module.scopes[definition.value].function  # by each call of the outer one
            reads = [(module, definition.value)] if is_remade else []
        name = f"_bigdebug_constant_{next(_numbers)}_"
        self._names[name] = value
        for reader, node in reads:
            start, end = reader.span(node)
            splices = self._splices[reader]
            if not any(each.start < end and start < each.end for each in splices):
                splices.append(Splice(start, end, name))

    def _compile(self, module: Module, chunk: Chunk) -> None:
        start, end = module.starts[chunk.first - 1], module.starts[chunk.last]
        is_last = chunk.last == len(module.lines)
        inside = [
            splice for splice in self._splices[module] if start <= splice.start < end + is_last
        ]
        blank = "\n" * (chunk.first - 1)
        new = Source(module.path, blank + spliced(module.text_of(chunk), inside, start))
        by_start = {new.span(function)[0]: function for function in new.functions}
        pairs: dict[FunctionNode, FunctionNode] = {}
        for function in module.functions_in(chunk):
            first, last = module.span(function)
            if any(first < splice.start and splice.end <= last for splice in inside):
                shift = sum(len(s.text) - (s.end - s.start) for s in inside if s.end <= first)
                pairs[function] = by_start[first + shift - start + len(blank)]
        for function, edited in pairs.items():
            _mention(edited, self._kept.get(function, ()))
        codes = codes_by_function(compile_part(new.tree, module), new.functions)
        self._codes |= {old: codes[edited] for old, edited in pairs.items() if edited in codes}


def _mention(function: FunctionNode, names: Iterable[str]) -> None:
    """Adds code that reads the names and never runs."""
    if not names:
        return
    never = ast.parse(f"({', '.join(names)},) if False else None", mode="eval").body
    assert isinstance(never, ast.IfExp)
    for node in ast.walk(never):
        ast.copy_location(node, function)
    if isinstance(function, ast.Lambda):
        never.orelse, function.body = function.body, ast.copy_location(never, function.body)
    else:
        function.body.append(ast.copy_location(ast.Expr(never), function))


def _globals(code: CodeType) -> set[str]:
    return {name for each in nested_code(code) for name in each.co_names}
