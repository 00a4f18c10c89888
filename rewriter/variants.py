"""Runs other code in place of the user's functions, wherever a replay finds them."""

import functools
import gc
import os
import sys
import weakref
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from types import CodeType, FunctionType, ModuleType
from typing import Any, NamedTuple, Self

from .constants import import_names
from .source import Source

SEARCH_DEPTH = 8  # references from a module to a function: a class, a property, a decorator...
SEARCH_WIDTH = 20_000  # objects at each depth

_Cache = type(functools.cache(len))
_contents: "weakref.WeakKeyDictionary[ModuleType, list[Any]]" = weakref.WeakKeyDictionary()


class Substitute(NamedTuple):
    """The code to run in place of a function's own."""

    code: CodeType
    names: Mapping[str, object] = {}  # globals that the code needs
    defaults: Mapping[str, object] = {}  # by parameter


class Variant:
    """A version of the user's functions, probed or edited.

    Pass `adapt` to `Closure.thaw` for the functions that were pickled by value, and run them inside
    a `with` block for those that are imported from the user's modules.
    """

    def __init__(
        self, sources: Mapping[str, Source], substitute_for: Callable[[CodeType], Substitute | None]
    ) -> None:
        self._sources = sources  # those with substitutes, by real path
        self._substitute_for = substitute_for
        self._undo = ExitStack()

    def adapt(self, function: FunctionType) -> None:
        # A class outlives a thaw: the next one, and the script itself, get the same object.
        owner = function.__code__.co_qualname.rpartition(".")[0]
        self._adapt(function, restore=bool(owner) and not owner.endswith("<locals>"))

    def _adapt(self, function: FunctionType, restore: bool) -> None:
        substitute = self._substitute_for(function.__code__)
        if substitute is None:
            return
        for part in ("__code__", "__defaults__", "__kwdefaults__") if restore else ():
            self._undo.callback(setattr, function, part, getattr(function, part))
        function.__code__ = code = substitute.code
        for name, value in substitute.names.items():
            function.__globals__.setdefault(name, value)
        if substitute.defaults and (old := function.__defaults__):
            names = code.co_varnames[code.co_argcount - len(old) : code.co_argcount]
            function.__defaults__ = tuple(map(substitute.defaults.get, names, old))
        if substitute.defaults and (named := function.__kwdefaults__):
            function.__kwdefaults__ = {
                key: substitute.defaults.get(key, named[key]) for key in named
            }

    def __enter__(self) -> Self:
        for path in self._sources:
            for name in import_names(path):
                module = sys.modules.get(name)
                if module and real_path(getattr(module, "__file__", None) or "") == path:
                    self._swap(module)
        sys.meta_path.insert(sys.meta_path.index(PathFinder), self)
        self._undo.callback(sys.meta_path.remove, self)
        return self

    def __exit__(self, *_: object) -> None:
        self._undo.close()

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        """Hooks the import of modules that are first imported inside the block."""
        spec = PathFinder.find_spec(name, path, target)
        if not (spec and spec.origin and real_path(spec.origin) in self._sources):
            return None
        spec.loader = _SubstitutingLoader(
            name, spec.origin, self._sources[real_path(spec.origin)], self._swap
        )
        return spec

    def _swap(self, module: ModuleType) -> None:
        if module not in _contents:
            _contents[module] = _functions_in(module)
        names = set(vars(module))
        for function in _contents[module]:
            if isinstance(function, _Cache):  # or it would answer for the other code
                function.cache_clear()
                self._undo.callback(function.cache_clear)
            else:
                self._adapt(function, restore=True)
        for added in vars(module).keys() - names:
            self._undo.callback(vars(module).pop, added, None)


class _SubstitutingLoader(SourceFileLoader):
    def __init__(
        self, name: str, path: str, source: Source, loaded: Callable[[ModuleType], None]
    ) -> None:
        super().__init__(name, path)
        self._source = source
        self._loaded: Callable[[ModuleType], None] | None = loaded

    def exec_module(self, module: ModuleType) -> None:
        """Runs the text that the run stored, which is what the substitutes are made from."""
        exec(compile(self._source.tree, self.path, "exec", dont_inherit=True), vars(module))
        if self._loaded:
            self._loaded(module)
            self._loaded = None


real_path = functools.lru_cache(maxsize=4096)(os.path.realpath)


def _functions_in(module: ModuleType) -> list[Any]:
    """Finds the module's functions and their caches, in classes, decorators and tables too."""
    found: list[Any] = []
    seen = {id(vars(module))}
    level = list(vars(module).values())
    for _ in range(SEARCH_DEPTH):
        deeper: list[Any] = []
        for each in level:
            if id(each) in seen or issubclass(kind := type(each), ModuleType):
                continue
            seen.add(id(each))
            if kind is FunctionType:
                found += [each] if each.__globals__ is vars(module) else []
                deeper += [each.__closure__, each.__defaults__, vars(each)]
            elif not issubclass(kind, type) or each.__module__ == module.__name__:
                found += [each] if kind is _Cache and each.__module__ == module.__name__ else []
                deeper += filter(gc.is_tracked, gc.get_referents(each)[:SEARCH_WIDTH])
        level = deeper[:SEARCH_WIDTH]
    return found
