"""Puts wrappers around functions for good. They do nothing in a thread that has no guard."""

import contextlib
import functools
import importlib.util
import pkgutil
import sys
from collections.abc import Callable, Container, Iterator, Mapping, Sequence
from importlib.machinery import ModuleSpec
from types import MethodType, ModuleType
from typing import Any

from .guard import current

Function = Callable[..., Any]
Handler = Callable[..., Any]  # takes the guard, the real function and the call's arguments

# Imports and the wrappers themselves use the functions in these.
_UNTOUCHED = {"posix", "_io", "_frozen_importlib", "_frozen_importlib_external"}
# The classes of these keep file functions as attributes, or as their methods' defaults.
_KEEPING = {"tempfile", "glob", "pathlib"}


class FunctionWrapper:
    """Stands for a built-in function. Like one, it does not bind, and it pickles by name."""

    def __init__(self, name: str, real: Function, handler: Handler) -> None:
        functools.update_wrapper(self, real, updated=())
        self._name, self._real, self._handler = name, real, handler

    def __call__(self, /, *arguments: Any, **keywords: Any) -> Any:
        if guard := current():
            return self._handler(guard, self._real, *arguments, **keywords)
        return self._real(*arguments, **keywords)

    def __reduce__(self) -> tuple[Any, ...]:
        return pkgutil.resolve_name, (self._name,)


class ClassWrapper(FunctionWrapper):
    """Stands for a compiled class, whose `__init__` cannot be replaced."""

    def __getattr__(self, name: str) -> Any:
        return getattr(self._real, name)

    def __instancecheck__(self, instance: object) -> bool:
        return isinstance(instance, self._real)  # type: ignore[arg-type]

    def __mro_entries__(self, bases: object) -> tuple[Any, ...]:
        return (self._real,)


class MethodWrapper(FunctionWrapper):
    def __get__(self, instance: Any, owner: type | None = None) -> Any:
        return self if instance is None else MethodType(self, instance)


def wrap(handlers: Mapping[str, Handler]) -> dict[Function, FunctionWrapper]:
    """Wraps each `module:function` or `module:Class.method` that exists, in imported modules.

    A function is also replaced wherever a module has imported it by name.
    """
    wrappers: dict[Function, FunctionWrapper] = {}
    for name, handler in handlers.items():
        module, _, path = name.partition(":")
        *owners, member = path.split(".")
        owner = getattr(sys.modules[module], owners[0], None) if owners else sys.modules[module]
        if (real := getattr(owner, member, None)) and not isinstance(real, FunctionWrapper):
            unbound = ClassWrapper if isinstance(real, type) else FunctionWrapper
            kind = MethodWrapper if owners else unbound
            wrapper = kind(name, real, handler)
            setattr(owner, member, wrapper)
            wrappers |= {real: wrapper} if kind is FunctionWrapper else {}
    if wrappers:
        _rebind(wrappers)
    return wrappers


def _rebind(wrappers: dict[Function, FunctionWrapper]) -> None:
    by_identity = {id(real): wrapper for real, wrapper in wrappers.items()}
    modules = {k: v for k, v in list(sys.modules.items()) if type(v) is ModuleType}
    for name in modules.keys() - _UNTOUCHED:
        for key, value in list(vars(modules[name]).items()):
            if id(value) in by_identity:
                setattr(modules[name], key, by_identity[id(value)])
    members = (
        value for name in modules.keys() & _KEEPING for value in vars(modules[name]).values()
    )
    for kind in [
        each for each in members if isinstance(each, type) and each.__module__ in _KEEPING
    ]:
        for key, value in list(vars(kind).items()):
            if wrapper := by_identity.get(id(getattr(value, "__func__", value))):
                setattr(kind, key, wrapper)
            elif defaults := getattr(value, "__defaults__", None):
                value.__defaults__ = tuple(by_identity.get(id(each), each) for each in defaults)


def wrap_on_import(handlers: Mapping[str, Handler]) -> None:
    """Calls `wrap` on each module, now or whenever it is imported."""
    by_module: dict[str, dict[str, Handler]] = {}
    for name, handler in handlers.items():
        by_module.setdefault(name.partition(":")[0], {})[name] = handler
    wrap({k: v for m, some in by_module.items() if m in sys.modules for k, v in some.items()})
    sys.meta_path.insert(0, _Finder(by_module, lambda module: wrap(by_module[module.__name__])))


@contextlib.contextmanager
def after_import(name: str, then: Callable[[ModuleType], object]) -> Iterator[None]:
    """Calls the function with that module, now or when the block imports it."""
    if name in sys.modules:
        then(sys.modules[name])
    sys.meta_path.insert(0, finder := _Finder([name], then))
    try:
        yield
    finally:
        sys.meta_path.remove(finder)


class _Finder:
    def __init__(self, names: Container[str], then: Callable[[ModuleType], object]) -> None:
        self._names, self._then = names, then
        self._finding: set[str] = set()

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name not in self._names or name in self._finding:
            return None
        self._finding.add(name)
        try:
            spec = importlib.util.find_spec(name)
        finally:
            self._finding.remove(name)
        if spec and spec.loader:
            spec.loader = _Loader(spec.loader, self._then)  # type: ignore[assignment]
        return spec


class _Loader:
    def __init__(self, loader: Any, then: Callable[[ModuleType], object]) -> None:
        self._loader, self._then = loader, then

    def __getattr__(self, name: str) -> Any:
        return getattr(self._loader, name)

    def exec_module(self, module: ModuleType) -> None:
        self._loader.exec_module(module)
        self._then(module)
