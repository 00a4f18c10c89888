"""Fingerprints a function by what it does: its code without positions, and all that it reaches.

The same walk notes any reason to doubt that calling it again would give the same and do nothing
else. The digest is of bytecode and values, so that a worker without the source finds the same.
What a function may do is read from its syntax tree, and the worst is assumed if it has none.
"""

import abc
import builtins
import dis
import functools
import hashlib
import importlib.util
import inspect
import os
import pickle
import re
import sys
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from types import BuiltinFunctionType, CodeType, FunctionType, MethodType, ModuleType
from typing import Any

from cloudpickle import cloudpickle

from ..captures import globals_read
from ..expressions import definitions_of, nested_code
from . import libraries
from .classes import chooses_its_state, globals_in
from .identity import compares_data
from .laziness import Laziness, laziness, laziness_of_name
from .libraries import Doubt
from .mutation import changes_in_use, mutates

OURS = __name__.partition(".")[0]
LITERALS = (int, float, str, bytes, bool, type(None))
_BOOKKEEPING = set(
    """__dict__ __weakref__ __doc__ __module__ __firstlineno__ __slotnames__ __annotate_func__
    __annotate__ __annotations_cache__ __orig_bases__ __parameters__ __dataclass_params__
    __classdictcell__ _abc_impl""".split()
)
_LOOKUPS = {"getattr", "vars", "dir", "attrgetter", "methodcaller", "__dict__"}
_FORMATTED = re.compile(r"\{\w*\.(\w+)")  # an attribute that `str.format` reads
_LABELS = {"__name__", "__qualname__", "__doc__", "__annotations__"}  # count only if they are read
_SIGNATURE = inspect.CO_VARARGS | inspect.CO_VARKEYWORDS
_HEAP_TYPE = 1 << 9  # the flag of a class that a `class` statement made
_IS = "compares data with `is`, which tells a value from its stored copy"


@dataclass(frozen=True)
class Fingerprint:
    digest: str
    doubt: str | None
    mutates: bool  # it may change its argument, or keep state between calls
    keeps_state: bool  # the latter: it also holds something that can be changed
    shares: bool  # it reaches something that outlives a task in its worker, such as a module
    laziness: Laziness
    held: frozenset[str]  # the variables and classes that it reaches which can be changed
    names: frozenset[str]  # the globals and attributes that its code mentions
    size: int = field(compare=False)  # bytes that went into the digest
    imports: tuple[Any, ...] = field(compare=False)  # what it reaches that workers get by name
    libraries: tuple[ModuleType, ...] = field(compare=False)  # that it holds as modules
    broadcasts: tuple[int, ...] = field(compare=False)  # their keys


@dataclass(frozen=True)
class Imported:
    """What a function reaches in modules, which each process has its own copy of."""

    modules: tuple[str, ...]
    pickled: bytes
    names: frozenset[str]
    digest: str
    size: int

    def load(self) -> tuple[Any, ...] | None:
        try:
            return tuple(pickle.loads(self.pickled))
        except Exception:  # such as a helper that is gone
            return None

    def digest_here(self, fingerprinter: "Fingerprinter") -> str:
        return fingerprinter.of(self.load(), self.names).digest


@dataclass(frozen=True)
class Pickled:
    """Data, which counts by its bytes and by the classes that it names."""

    data: bytes
    broadcast: int | None = None  # its key, which may differ from run to run


@dataclass(frozen=True)
class Fingerprinter:
    is_library: Callable[[str], bool]  # by a module's name; any other is read through
    stand_in: Callable[[Any], Any] = lambda value: value  # such as a broadcast's value for it
    class_id: Callable[[type], str] = lambda _: ""
    reads_source: bool = True  # if not, only the digest is of use

    def of(self, value: Any, names: frozenset[str] = frozenset()) -> Fingerprint:
        """Fingerprints the value. For a module, `names` are the attributes that may be read."""
        walk = _Walk(self, set(names), value)
        if walk.mutates and walk.holds and not walk.doubts and self.reads_source:
            # Changing a list shows whether two names are of the same one.
            walk.write(_Walk(self, set(names), value, by_identity=True).hash.digest())
        return Fingerprint(
            walk.hash.hexdigest(),
            next(iter(walk.doubts), None),
            walk.mutates,
            walk.mutates and walk.holds,
            walk.shares,
            walk.laziness,
            frozenset(walk.held),
            frozenset(walk.names),
            walk.size,
            tuple(walk.imports.values()),
            tuple(each for each in walk.modules if self.is_library(each.__name__)),
            tuple(walk.broadcasts),
        )

    def imported(self, values: tuple[Any, ...], names: frozenset[str]) -> Imported | None:
        if not values:
            return None
        found = replace(self, reads_source=False).of(values, names)
        modules = tuple(sorted(set(map(_home, values))))
        return Imported(modules, cloudpickle.dumps(values), names, found.digest, found.size)


def digest(*parts: object) -> str:
    return hashlib.blake2b(repr(parts).encode(), digest_size=16).hexdigest()


def captured(function: FunctionType) -> dict[str, Any]:
    """Returns the globals and closure variables that its code reads."""
    names = sorted(set(globals_read(function.__code__)) & function.__globals__.keys())
    cells = zip(function.__code__.co_freevars, function.__closure__ or (), strict=True)
    found = {name: function.__globals__[name] for name in names}
    return found | {name: cell.cell_contents for name, cell in cells}


def _described(*_: object) -> None:
    """Stands in the pickle for whatever is described rather than pickled."""


class _Walk(cloudpickle.Pickler):  # type: ignore[misc]
    def __init__(
        self, rules: Fingerprinter, names: set[str], value: Any, by_identity: bool = False
    ) -> None:
        self.hash, self.size = hashlib.blake2b(digest_size=16), 0
        super().__init__(self)
        self.fast = not by_identity  # without a memo, equal values give equal bytes
        self.rules, self.names = rules, names
        self.roots = value if isinstance(value, tuple) else (value,)
        self.doubts: list[str] = []
        self.mutates = self.holds = self.caches = self.is_unknown = False
        self.has_classes = self.uses_others = False  # the user's; libraries in doubt
        self.laziness = Laziness.NONE
        self.held: set[str] = set()
        self.named: set[int] = set()  # values that the syntax tree shows under their own names
        self.seen: dict[int, tuple[int, object]] = {}
        self.libraries: set[str] = set()
        self.members: set[str] = set()  # of libraries, which it holds under whatever names
        self.users_names: set[str] = set()
        self.modules: list[ModuleType] = []  # held as values
        self.imports: dict[int, Any] = {}  # by identity
        self.broadcasts: list[int] = []
        try:
            self.run(value)
        except Exception as error:
            self.doubts.append(f"holds a value that cannot be compared ({type(error).__name__})")
            self.is_unknown = True
        self.is_unknown |= not {libraries.DYNAMIC, libraries.SETTING}.isdisjoint(self.doubts)
        self.mutates |= self.is_unknown

    @property
    def shares(self) -> bool:
        reached = self.imports or self.modules or self.broadcasts or self.has_classes
        return bool(reached) or self.uses_others or self.is_unknown

    def write(self, data: bytes) -> None:
        self.hash.update(data)
        self.size += memoryview(data).nbytes

    def run(self, value: Any) -> None:
        self.dump(value)
        # Of a module, only what some code names can matter, and that may name more.
        done: set[tuple[str, str]] = set()
        while fresh := [
            (module, name)
            for module in self.modules
            for name in self.named_in(module)
            if (module.__name__, name) not in done
        ]:
            done.update((module.__name__, name) for module, name in fresh)
            read = [(name, getattr(module, name)) for module, name in fresh]
            for (module, _), (name, value) in zip(fresh, read, strict=True):
                if not _is_fixed(value) and not self.rules.is_library(module.__name__):
                    self.held.add(name)
            self.note_names(read)
            self.dump(read)
        self.doubts += libraries.name_doubts(self.libraries, self.names | self.members)
        looks_up = self.modules and (self.users_names | self.members) & _LOOKUPS
        if looks_up or any(map(libraries.is_reflective, self.users_names)):
            self.doubts.append(libraries.DYNAMIC)
        if self.caches and self.mutates and self.imports:
            self.doubts.append("may change a value that a cache holds")
        for label in sorted(self.names & _LABELS):
            self.dump([repr(getattr(each, label, None)) for _, each in self.seen.values()])

    def named_in(self, module: ModuleType) -> list[str]:
        if not self.rules.is_library(module.__name__):
            return sorted(self.names & vars(module).keys())
        if any(libraries.name_doubts(self.libraries, self.names)):
            return []
        return sorted(
            n for n in self.names.intersection(dir(module)) if not libraries.is_special(n)
        )

    def reducer_override(self, value: Any) -> Any:
        try:
            return NotImplemented if value is _described else self.describe(value)
        except Doubt as doubt:  # the rest may still tell what it can change
            self.doubts.append(str(doubt))
            self.uses_others |= isinstance(value, ModuleType) or value is os.environ
            return _described, ()

    def describe(self, value: Any) -> Any:
        if (other := self.rules.stand_in(value)) is not value:
            return _described, (other,)
        if type(value).__module__.partition(".")[0] == OURS and "__wrapped__" in dir(value):
            return _described, (value.__wrapped__,)  # the guard's wrapper of a function like `open`
        if changes_in_use(value):
            self.mutates = self.holds = True
        if self.is_imported(value):
            self.imports[id(value)] = value
        if callable(value) and id(value) not in self.named and self.rules.is_library(_home(value)):
            self.note_laziness(value, laziness_of_name(getattr(value, "__name__", None)))
        if isinstance(value, FunctionType | type | ModuleType):
            if id(value) in self.seen:
                return _described, (self.seen[id(value)][0],)
            self.seen[id(value)] = len(self.seen), value
        match value:
            case Pickled(data, key):
                self.broadcasts += [] if key is None else [key]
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
                self.has_classes |= value.__module__.partition(".")[0] != OURS
                members = {n: each for n, each in vars(value).items() if n not in _BOOKKEEPING}
                names = value.__name__, self.rules.class_id(value)
                return _described, (
                    names,
                    type(value),
                    value.__bases__,
                    members,
                    _registered(value),
                )
            case ModuleType() if self.rules.is_library(value.__name__):
                described = self.library(value.__name__)
                self.modules.append(value)
                if value is builtins:
                    self.doubts.append(libraries.DYNAMIC)
                return _described, described
            case ModuleType():
                self.holds = True
                self.modules.append(value)
                self.names.add("__getattr__")
                return _described, ()
            case BuiltinFunctionType(__self__=ModuleType(__name__=module), __name__=name):
                if module in ("builtins", "io", "_io"):
                    self.doubts += libraries.builtin_doubts([name])
                return _described, self.library(module, name)
            case BuiltinFunctionType(__name__=name):  # a method, such as `datetime.now`
                self.names.add(name)
        if self.rules.is_library(type(value).__module__):
            self.library(type(value).__module__)
            is_bound = isinstance(value, MethodType | functools.partial)
            if callable(value) and hasattr(value, "__wrapped__") and not is_bound:
                self.caches |= hasattr(value, "cache_clear")  # which pickles as a mere name
                return _described, (type(value), value.__wrapped__, _settings(value))
        elif self.is_imported(type(value)) and chooses_its_state(type(value)):
            # One that a worker makes as it imports the module has all that a pickle leaves out.
            return _described, (type(value), object.__getstate__(value), _contents(value))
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

    def note_names(self, values: Iterable[tuple[str, Any]]) -> None:
        callables = ((name, each) for name, each in values if callable(each))
        self.named.update(id(each) for n, each in callables if getattr(each, "__name__", "") == n)

    def note_laziness(self, function: Any, found: Laziness) -> None:
        """Notes that a function may return an iterator. A helper's may end up anywhere."""
        is_root = any(function is each for each in self.roots)
        self.laziness = max(self.laziness, found if is_root or not found else Laziness.ITEMS)

    def function(self, function: FunctionType) -> Iterator[object]:
        module = function.__globals__.get("__name__", "")
        if self.rules.is_library(module):
            yield self.library(module, function.__code__.co_qualname)
            if wrapped := getattr(function, "__wrapped__", None):
                yield wrapped
            else:
                yield [cell.cell_contents for cell in function.__closure__ or ()]
            return
        variables = captured(function)
        self.note_names(variables.items())
        others = sorted(set(globals_read(function.__code__)) - variables.keys())
        self.doubts += libraries.builtin_doubts(others)
        self.doubts += [
            f"reads {n}, which is not defined or was put in builtins"
            for n in others
            if not _is_pythons(n)
        ]
        self.holds |= not all(map(_is_fixed, [*variables.values(), *_defaults(function)]))
        self.held.update(name for name, value in variables.items() if not _is_fixed(value))
        if not _is_generated(function):
            if not (is_ours := module.partition(".")[0] == OURS):
                self.users_names.update(_mentioned(function.__code__))
            if self.rules.reads_source:
                self.read_source(function, variables, is_ours)
        yield list(self.imported_by(function))
        yield from (function.__code__, function.__defaults__, function.__kwdefaults__)
        yield from (variables, vars(function))

    def read_source(self, function: FunctionType, variables: dict[str, Any], is_ours: bool) -> None:
        if not (trees := definitions_of(function.__code__)):
            self.mutates, self.laziness = True, Laziness.ITEMS
            self.doubts += [_IS] * any(_operands(function.__code__, "IS_OP"))
            return
        self.mutates |= any(map(mutates, trees))
        if not is_ours:
            self.note_laziness(function, max(map(laziness, trees)))
            self.doubts += [_IS] * any(compares_data(tree, variables) for tree in trees)

    def imported_by(self, function: FunctionType) -> Iterator[object]:
        """Yields the modules that it imports when it is called."""
        code, package = function.__code__, function.__globals__.get("__package__")
        for (name,) in _operands(code, "IMPORT_NAME"):
            # The import may be relative, at any level.
            levels = range((package or "").count(".") + 2 if package else 1)
            names = [importlib.util.resolve_name("." * level + name, package) for level in levels]
            if not any(each in sys.modules for each in names):
                self.library(name)  # which must be pure, and so can be imported here
                importlib.import_module(name)
            found = [each for each in names if each in sys.modules]
            parts = [
                f"{each}.{part}" for each in found for (part,) in _operands(code, "IMPORT_FROM")
            ]
            for part in parts:
                owner, _, attribute = part.rpartition(".")
                if attribute not in vars(sys.modules[owner]) and _is_submodule(part):
                    self.doubts.append(f"imports {part}, which only the workers load")
            yield [sys.modules[each] for each in found + [n.partition(".")[0] for n in found]]

    def code(self, code: CodeType) -> Iterator[object]:
        self.names.update(code.co_names)
        operations: list[object] = []
        for each in dis.get_instructions(code):
            if each.opname in ("STORE_GLOBAL", "DELETE_GLOBAL"):
                self.doubts.append("changes a global variable")
            operand: object = each.arg
            if each.opcode in dis.hasconst:  # by value, which leaves out a docstring
                operand = code.co_consts[each.arg or 0]
                if type(operand) is str:
                    self.names.update(_FORMATTED.findall(operand))
                operand = sorted(map(repr, operand)) if isinstance(operand, frozenset) else operand
            operations.append((each.opcode, operand))
        parameters = code.co_argcount + code.co_kwonlyargcount
        yield from (operations, code.co_exceptiontable, code.co_names, code.co_freevars)
        yield from (code.co_argcount, code.co_posonlyargcount, code.co_flags & _SIGNATURE)
        yield code.co_varnames[: None if _LOOKUPS.intersection(code.co_names) else parameters]

    def library(self, module: str, name: str = "") -> tuple[object, ...]:
        self.libraries.add(libraries.library_of(module))
        self.members.update(f"{module}.{name}".split("."))
        return module, name, libraries.version(module)


def _operands(code: CodeType, *operations: str) -> Iterator[tuple[Any]]:
    """Yields the operands of those operations, in the code and in all that it defines."""
    for nested in nested_code(code):
        yield from ((i.argval,) for i in dis.get_instructions(nested) if i.opname in operations)


def _is_pythons(name: str) -> bool:
    """Whether there is a builtin of that name, and it is as Python made it."""
    value = vars(builtins).get(name)
    if isinstance(value, BuiltinFunctionType | type):
        return value.__name__ == name or value is OSError
    return value is ... or value is NotImplemented or libraries.is_special(name)


def _is_generated(function: FunctionType) -> bool:
    """Whether it is a method that `dataclass` or `namedtuple` wrote, which has no source."""
    by_dataclass = function.__code__.co_qualname.startswith("__create_fn__.")
    return by_dataclass or function.__globals__.get("__name__", "").startswith("namedtuple_")


def _mentioned(code: CodeType) -> Iterator[str]:
    """Yields the names in the code, and the special attributes that its strings spell out."""
    for nested in nested_code(code):
        yield from nested.co_names
        for text in (each for each in nested.co_consts if type(each) is str):
            words = filter(libraries.is_special, [text, *_FORMATTED.findall(text)])
            yield from (each for each in words if hasattr(type, each) or hasattr(_described, each))


def _is_submodule(name: str) -> bool:
    is_in_package = hasattr(sys.modules[name.rpartition(".")[0]], "__path__")
    return is_in_package and importlib.util.find_spec(name) is not None


def _registered(cls: type) -> list[type]:
    """Returns the classes that count as its subclasses through `register`."""
    references = abc._get_dump(cls)[0] if isinstance(cls, abc.ABCMeta) else ()  # type: ignore[attr-defined]
    return sorted((each() for each in references), key=repr)


def _contents(instance: object) -> object:
    """Returns what it holds as an instance of a built-in class."""
    if isinstance(instance, dict):
        return list(dict.items(instance))
    for base in type(instance).__mro__:
        if base in (list, tuple, set, frozenset):
            return list(vars(base)["__iter__"](instance))
        if base is not object and not base.__flags__ & _HEAP_TYPE:
            raise Doubt(f"holds a {base.__name__} that chooses how it is pickled")
    return None


def _home(value: Any) -> str:
    is_module = isinstance(value, ModuleType)
    return str(value.__name__ if is_module else getattr(value, "__module__", None) or "builtins")


def _settings(wrapper: object) -> dict[str, Any]:
    return {n: each for n, each in getattr(wrapper, "__dict__", {}).items() if n[:2] != "__"}


def _defaults(function: FunctionType) -> list[Any]:
    return [*(function.__defaults__ or ()), *(function.__kwdefaults__ or {}).values()]


def _is_fixed(value: Any) -> bool:
    """Whether the value cannot change, or is code, which the walk goes on to look into."""
    return isinstance(value, (*LITERALS, FunctionType, BuiltinFunctionType, ModuleType, type))
