"""Fingerprints a function by what it does: its code without positions, and all that it reaches.

The same walk notes any reason to doubt that calling it again would give the same and do nothing
else.
"""

import dis
import hashlib
import itertools
import pickle
import re
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from types import BuiltinFunctionType, CodeType, FunctionType, ModuleType
from typing import Any

from cloudpickle import cloudpickle

from ..expressions import nested_code
from . import libraries
from .classes import globals_in
from .laziness import is_lazy
from .libraries import Doubt
from .mutation import changes_in_use, mutates

OURS = __name__.partition(".")[0]
LITERALS = (int, float, str, bytes, bool, type(None))
_BOOKKEEPING = set(
    """__dict__ __weakref__ __doc__ __module__ __firstlineno__ __slotnames__ __annotate_func__
    __annotations_cache__ __orig_bases__ __parameters__ __dataclass_params__ _abc_impl""".split()
)
_LOOKUPS = {"getattr", "hasattr", "vars", "dir", "attrgetter", "methodcaller", "__dict__"}
_DATA = (str, bytes, int, float, tuple, list, dict)
_FORMATTED = re.compile(r"\{\w*\.(\w+)")  # an attribute that `str.format` reads
_LABELS = {"__name__", "__qualname__", "__doc__", "__annotations__"}  # count only if they are read


@dataclass(frozen=True)
class Fingerprint:
    digest: str
    mutates: bool  # it may change its argument, or keep state between calls
    keeps_state: bool  # the latter: it also holds something that can be changed
    lazy: bool  # it may return an iterator, or a record that holds one
    held: frozenset[str]  # the variables and classes that it reaches which can be changed
    names: frozenset[str]  # the globals and attributes that its code mentions
    imports: tuple[Any, ...] = field(compare=False)  # what it reaches that workers get by name


@dataclass(frozen=True)
class Imported:
    """What a function reaches in the user's modules, which each process has its own copy of."""

    modules: tuple[str, ...]
    pickled: bytes
    names: frozenset[str]
    digest: str

    def is_found(self, fingerprinter: "Fingerprinter") -> bool:
        try:
            return fingerprinter.of(pickle.loads(self.pickled), self.names).digest == self.digest
        except Exception:  # such as a helper that is gone
            return False


@dataclass(frozen=True)
class Pickled:
    """Data, which counts by its bytes and by the classes that it names."""

    data: bytes


@dataclass(frozen=True)
class Fingerprinter:
    is_library: Callable[[str], bool]  # by a module's name; any other is read through
    stand_in: Callable[[Any], Any] = lambda value: value  # such as a broadcast's value for it
    class_id: Callable[[type], str] = lambda _: ""

    def of(self, value: Any, names: frozenset[str] = frozenset()) -> Fingerprint:
        """`names` are the attributes that may be read of it, if it is a module. Raises Doubt."""
        walk = _Walk(self, set(names))
        try:
            walk.run(value)
        except Doubt:
            raise
        except Exception as error:
            raise Doubt(f"holds a value that cannot be compared ({type(error).__name__})") from None
        keeps_state = walk.mutates and walk.holds
        reached = frozenset(walk.held), frozenset(walk.names), tuple(walk.imports.values())
        return Fingerprint(walk.hash.hexdigest(), walk.mutates, keeps_state, walk.lazy, *reached)

    def imported(self, whole: Fingerprint) -> Imported | None:
        if not whole.imports:
            return None
        modules = tuple(sorted(set(map(_home, whole.imports))))
        pickled = cloudpickle.dumps(whole.imports)
        return Imported(modules, pickled, whole.names, self.of(whole.imports, whole.names).digest)


def digest(*parts: object) -> str:
    return hashlib.blake2b(repr(parts).encode(), digest_size=16).hexdigest()


def captured(function: FunctionType) -> dict[str, Any]:
    """The globals and closure variables that its code reads."""
    names = {
        each.argval
        for code in nested_code(function.__code__)
        for each in dis.get_instructions(code)
        if each.opname in ("LOAD_GLOBAL", "LOAD_NAME")
    }
    cells = zip(function.__code__.co_freevars, function.__closure__ or (), strict=True)
    found = {
        name: function.__globals__[name] for name in sorted(names & function.__globals__.keys())
    }
    for name in sorted(names - found.keys()):
        libraries.check_builtin(name)
    return found | {name: cell.cell_contents for name, cell in cells}


def _described(*_: object) -> None:
    """Stands in the pickle for whatever is described rather than pickled."""


class _Walk(cloudpickle.Pickler):  # type: ignore[misc]
    def __init__(self, rules: Fingerprinter, names: set[str]) -> None:
        self.hash = hashlib.blake2b(digest_size=16)
        super().__init__(self)
        self.fast = True  # no memo, so that equal values give equal bytes
        self.rules, self.names = rules, names
        self.mutates = self.holds = self.lazy = False
        self.held: set[str] = set()
        self.seen: dict[int, tuple[int, object]] = {}
        self.libraries: set[str] = set()
        self.modules: list[ModuleType] = []  # the user's, held as values
        self.imports: dict[int, Any] = {}  # by identity

    def write(self, data: bytes) -> None:
        self.hash.update(data)

    def run(self, value: Any) -> None:
        self.dump(value)
        # Of the user's modules, only what some code names can matter, and that may name more.
        done: set[tuple[str, str]] = set()
        while fresh := [
            (module, name)
            for module in self.modules
            for name in sorted(self.names & vars(module).keys())
            if (module.__name__, name) not in done
        ]:
            done.update((module.__name__, name) for module, name in fresh)
            read = [(name, vars(module)[name]) for module, name in fresh]
            self.held.update(name for name, value in read if not _is_fixed(value))
            self.dump(read)
        if self.modules and self.names & _LOOKUPS:
            raise Doubt(libraries.DYNAMIC)
        libraries.check_names(self.libraries, self.names)
        for label in sorted(self.names & _LABELS):
            self.dump([repr(getattr(each, label, None)) for _, each in self.seen.values()])

    def reducer_override(self, value: Any) -> Any:
        if value is _described:
            return NotImplemented
        if (other := self.rules.stand_in(value)) is not value:
            return _described, (other,)
        if changes_in_use(value):
            self.mutates = self.holds = True
        if self.is_imported(value):
            self.imports[id(value)] = value
        if isinstance(value, FunctionType | type | ModuleType):
            if id(value) in self.seen:
                return _described, (self.seen[id(value)][0],)
            self.seen[id(value)] = len(self.seen), value
        match value:
            case Pickled(data):
                return _described, (data, globals_in(data))
            case FunctionType():
                return _described, tuple(self.function(value))
            case CodeType():
                return _described, tuple(self.code(value))
            case type() if self.rules.is_library(value.__module__):
                return _described, self.library(value.__module__, value.__qualname__)
            case type():
                self.holds = True
                self.held.add(value.__name__)
                members = {n: each for n, each in vars(value).items() if n not in _BOOKKEEPING}
                names = value.__name__, self.rules.class_id(value)
                return _described, (names, type(value), value.__bases__, members)
            case ModuleType() if self.rules.is_library(value.__name__):
                return _described, self.library(value.__name__)
            case ModuleType():
                self.holds = True
                self.modules.append(value)
                self.names.add("__getattr__")
                return _described, ()
            case BuiltinFunctionType(__self__=ModuleType(__name__=module), __name__=name):
                if module in ("builtins", "io", "_io"):
                    libraries.check_builtin(name)
                return _described, self.library(module, name)
            case BuiltinFunctionType(__name__=name):  # a method, such as `datetime.now`
                self.names.add(name)
        if callable(value) and hasattr(value, "__wrapped__"):  # a cache pickles as a mere name
            return _described, (type(value), value.__wrapped__, _settings(value))
        if self.rules.is_library(type(value).__module__):
            self.library(type(value).__module__)
        return NotImplemented

    def is_imported(self, value: Any) -> bool:
        """Whether it is the user's, and travels as a name in its module."""
        is_module = isinstance(value, ModuleType)
        if not is_module and not (callable(value) and hasattr(value, "__qualname__")):
            return False
        if (home := _home(value)).partition(".")[0] in ("__main__", OURS):
            return False
        return not self.rules.is_library(home) and (
            is_module or bool(cloudpickle._lookup_module_and_qualname(value))
        )

    def function(self, function: FunctionType) -> Iterator[object]:
        module = function.__globals__.get("__name__", "")
        if self.rules.is_library(module):
            yield self.library(module, function.__code__.co_qualname)
            if wrapped := getattr(function, "__wrapped__", None):
                yield wrapped
            else:
                yield [cell.cell_contents for cell in function.__closure__ or ()]
        else:
            variables = captured(function)
            self.holds |= not all(map(_is_fixed, [*variables.values(), *_defaults(function)]))
            self.held.update(name for name, value in variables.items() if not _is_fixed(value))
            is_ours = module.partition(".")[0] == OURS
            self.lazy |= not is_ours and any(map(is_lazy, nested_code(function.__code__)))
            if any(type(each) in _DATA for each in _identified(function.__code__, variables)):
                raise Doubt("compares data with `is`, which tells a value from its stored copy")
            yield from (function.__code__, function.__defaults__, function.__kwdefaults__)
            yield from (variables, vars(function))

    def code(self, code: CodeType) -> Iterator[object]:
        self.names.update(code.co_names)
        instructions = list(dis.get_instructions(code))
        self.mutates |= mutates(code, instructions)
        constants = []
        for each in instructions:
            if each.opname in ("STORE_GLOBAL", "DELETE_GLOBAL"):
                raise Doubt("changes a global variable")
            if each.opname == "IMPORT_NAME":
                yield list(map(self.module, (each.argval, each.argval.partition(".")[0])))
            if each.opcode in dis.hasconst:  # which leaves out a docstring
                constant = code.co_consts[each.arg or 0]
                self.names.update(_FORMATTED.findall(constant) if type(constant) is str else ())
                is_set = isinstance(constant, frozenset)
                constants.append(sorted(map(repr, constant)) if is_set else constant)
        parameters = code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]
        yield from (code.co_code, code.co_exceptiontable, constants, code.co_names)
        yield from (code.co_argcount, code.co_flags & ~0x10, code.co_freevars)  # not CO_NESTED
        yield parameters if code.co_name != "<lambda>" or len(parameters) > 1 else ()

    def module(self, name: str) -> object:
        return self.library(name) if self.rules.is_library(name) else sys.modules[name]

    def library(self, module: str, name: str = "") -> tuple[object, ...]:
        self.libraries.add(libraries.library_of(module))
        self.names.update(f"{module}.{name}".split("."))
        return module, name, libraries.version(module)


def _identified(code: CodeType, variables: dict[str, Any]) -> Iterator[object]:
    """The constants and captured values that follow an `is`."""
    for nested in nested_code(code):
        for operand, each in itertools.pairwise(dis.get_instructions(nested)):
            if each.opname == "IS_OP" and operand.opname == "LOAD_CONST":
                yield operand.argval
            elif each.opname == "IS_OP" and operand.opname in ("LOAD_GLOBAL", "LOAD_DEREF"):
                yield variables.get(operand.argval)


def _home(value: Any) -> str:
    is_module = isinstance(value, ModuleType)
    return str(value.__name__ if is_module else getattr(value, "__module__", "builtins"))


def _settings(wrapper: object) -> dict[str, Any]:
    return {n: each for n, each in getattr(wrapper, "__dict__", {}).items() if n[:2] != "__"}


def _defaults(function: FunctionType) -> list[Any]:
    return [*(function.__defaults__ or ()), *(function.__kwdefaults__ or {}).values()]


def _is_fixed(value: Any) -> bool:
    """Or else it is code, which the walk goes on to look into."""
    return isinstance(value, (*LITERALS, FunctionType, BuiltinFunctionType, ModuleType, type))
