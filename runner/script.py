"""Runs a script in this process as `python` would, and puts the process back as it was."""

import builtins
import contextlib
import functools
import importlib.util
import io
import linecache
import os
import select
import sys
import time
import traceback
from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from importlib.machinery import SourceFileLoader
from types import CodeType, ModuleType, TracebackType
from typing import Any

from ..analyzer.cells import is_ipynb
from ..analyzer.errors import Refusal
from ..analyzer.magics import is_databricks
from ..analyzer.secrets.masker import masker
from ..analyzer.sources import is_config, is_python, is_sql
from .effects.audit import noting_reads
from .notebooks.notebook import Notebook
from .packages import ModuleFinder, console_script, search_path
from .sources import BOM, compiling, is_own_file, is_users, lines_of, read_source, syntax_refusal
from .sql_script import compile_sql

BROKEN_PIPE = 141  # what a shell reports for a program that SIGPIPE ended
LARGEST_TEXT = 500_000  # bytes of a file of SQL or of configuration that is kept with the run

_PACKAGE = __name__.partition(".")[0]


@dataclass
class Surroundings:
    """What a script's functions expect of the process that calls them."""

    folder: str  # the first in the import path: the script's, or under -m the working directory
    argv: list[str]
    directory: str
    sources: dict[str, str]  # by absolute path, the script first
    path: list[str] = field(default_factory=list)  # what the script added to sys.path
    environment: dict[str, str] = field(default_factory=dict)  # the variables that it set
    packages: tuple[str, ...] = ()  # the folders of installed packages that are the job itself
    py_files: tuple[str, ...] = ()

    @contextlib.contextmanager
    def entered(self) -> Iterator[None]:
        """Sets the process up for the script, whose modules are imported afresh and forgotten."""
        saved = {name: getattr(sys, name) for name in ("argv", "path", "stdout", "stderr")}
        main, directory, environment = sys.modules["__main__"], os.getcwd(), dict(os.environ)
        set_aside = {name: sys.modules.pop(name) for name in self._in_the_way()}
        earlier = set(sys.modules)
        try:
            sys.argv, sys.path = list(self.argv), [self.folder, *self.path, *sys.path]
            os.environ.update(self.environment)
            with contextlib.suppress(FileNotFoundError):
                os.chdir(self.directory)
            for file, source in self.sources.items():
                linecache.cache[file] = (len(source), None, lines_of(source), file)
            importlib.invalidate_caches()
            yield
        finally:
            for name in self.modules(besides=earlier):
                del sys.modules[name]
            sys.modules.update(set_aside, __main__=main)
            for file in self.sources:
                linecache.cache.pop(file, None)
            for name in os.environ.keys() - environment.keys():
                del os.environ[name]
            os.environ.update(environment)
            os.chdir(directory)
            for name, value in saved.items():
                setattr(sys, name, value)

    def modules(self, besides: Container[str] = ()) -> dict[str, str]:
        """Returns the files, or else folders, of the user's imported modules, by name."""
        found = {}
        for name, module in list(sys.modules.items()):
            if name in besides or type(module) is not ModuleType:  # a lazy one would load
                continue
            names = vars(module)
            if _is_ours(names) or name.partition(".")[0] in ("__main__", "pyspark", "py4j"):
                continue
            if isinstance(file := names.get("__file__"), str):
                if is_users(file, self.folder, self.packages):
                    found[name] = os.path.abspath(file)
            elif "__path__" in names and os.path.isdir(self._beside(name)):
                found[name] = self._beside(name)
        return found

    def _in_the_way(self) -> list[str]:
        """Returns the imported modules that would hide the user's: earlier copies and namesakes."""
        tops = {
            name.partition(".")[0]
            for name, file in self.modules().items()
            if file in self.sources or file.startswith(self._beside(name))
        }
        for file in filter(is_python, list(self.sources)[1:]):
            top = file.removeprefix(os.path.join(self.folder, "")).split(os.sep)[0]
            tops.add(top.removesuffix(".py"))
        tops -= {_PACKAGE, "__main__", *sys.builtin_module_names}
        return [name for name in sys.modules if name.partition(".")[0] in tops] if tops else []

    def _beside(self, module: str) -> str:
        return os.path.join(self.folder, *module.split("."))


@dataclass
class Ending:
    status: int
    seconds: float
    error: BaseException | None = None  # what the script did not catch
    exit: SystemExit | None = None
    configs: dict[str, str] = field(default_factory=dict)  # the texts that it read, by path


class Script:
    def __init__(
        self,
        name: str,
        arguments: Sequence[str],
        source: str | None = None,
        is_module: bool = False,
        py_files: Sequence[str] = (),
    ) -> None:
        """`name` is a file, an installed command or a module. A `source` runs in its place."""
        directory, added = os.getcwd(), search_path(py_files)
        command = None if is_module else console_script(name)
        folder = directory if is_module else os.path.dirname(os.path.realpath(command or name))
        self._finder = ModuleFinder(folder, added)
        self.module, path = self._finder.main_of(name) if is_module else ("", command or name)
        self.path = os.path.abspath(path)
        self.root = directory if is_module or command else os.path.dirname(self.path)
        if source is None and not is_ipynb(path):
            source = read_source(path)
        self.notebook: Notebook | None = None
        if source is None or is_ipynb(path) or is_databricks(source):
            self.notebook = Notebook(self.path, source)
            sources = self._finder.with_imports(self.notebook.sources)
        else:
            sources = self._finder.sources(self.path, source, self.module)
        self.surroundings = Surroundings(
            folder,
            [path, *arguments],
            directory,
            sources,
            added,
            packages=tuple(self._finder.packages),
            py_files=tuple(map(os.path.abspath, py_files)),
        )
        masker.learn_job(self.surroundings.sources.values(), arguments)
        self._run: Callable[[dict[str, Any]], None]
        if self.notebook:
            self._run = functools.partial(self.notebook.run, arguments)
        else:
            code = _compile(sources[self.path], self.path, path, arguments)
            self._run = functools.partial(exec, code)

    @property
    def reachable(self) -> dict[str, str]:
        """Its sources, and the modules that it may import by a computed name."""
        return self._finder.by_computed_names(self.surroundings.sources)

    def run(self) -> Ending:
        """Runs the script, within `surroundings.entered()`. Only a Refusal or Ctrl-C is raised."""
        main = sys.modules["__main__"] = ModuleType("__main__")
        vars(main).update(
            __file__=self.path,
            __cached__=None,
            __builtins__=builtins,
            __loader__=SourceFileLoader("__main__", self.path),
        )
        modules, path, environment = set(sys.modules), list(sys.path), dict(os.environ)
        ending, started, read = Ending(0, 0.0), time.perf_counter(), dict[str, None]()
        try:
            with noting_reads(read.setdefault):
                if self.module:  # finding it imports its packages, as under `python -m`
                    spec = importlib.util.find_spec(self.module)
                    vars(main).update(__spec__=spec, __package__=self.module.rpartition(".")[0])
                self._run(vars(main))
        except SystemExit as stop:
            ending.status, ending.exit = _status(stop.code), stop
        except (Refusal, KeyboardInterrupt):
            raise
        except BaseException as error:
            if isinstance(error, SyntaxError) and error.filename in self.surroundings.sources:
                raise syntax_refusal(error, os.path.relpath(error.filename)) from None
            if isinstance(error, BrokenPipeError) and _output_is_unread():
                ending.status = BROKEN_PIPE
            else:
                ending.status, ending.error = 1, error
        ending.seconds = time.perf_counter() - started
        _flush_files(main)
        self._learn_secrets(main, ending.error)
        self._note_changes(modules, path, environment)
        texts = self._texts(read)
        self.surroundings.sources |= {file: text for file, text in texts.items() if is_sql(file)}
        ending.configs = {file: text for file, text in texts.items() if is_config(file)}
        masker.learn_job(self.surroundings.sources.values(), ())
        return ending

    def _texts(self, files: Iterable[str]) -> dict[str, str]:
        around, found = self.surroundings, {}
        for file in (each for each in files if is_own_file(each, around.folder, around.packages)):
            with contextlib.suppress(OSError, Refusal):  # its SQL is then named by its call
                if os.path.getsize(file) <= LARGEST_TEXT:
                    found[file] = read_source(file)
        return found

    def _learn_secrets(self, main: ModuleType, error: BaseException | None) -> None:
        """Learns the secrets that the script came by as it ran, such as from a file."""
        masker.learn_settings(os.environ)
        masker.learn_variables(vars(main))
        for frame, _ in traceback.walk_tb(error.__traceback__ if error else None):
            if frame.f_code.co_filename in self.surroundings.sources:
                masker.learn_variables(frame.f_locals)

    def _note_changes(
        self, modules: set[str], path: list[str], environment: dict[str, str]
    ) -> None:
        around = self.surroundings
        around.path += [os.path.abspath(entry) for entry in sys.path if entry not in path]
        around.environment = dict(os.environ.items() - environment.items())
        for file in around.modules(besides=modules).values():
            if file not in around.sources:
                with contextlib.suppress(Refusal):  # such as a module that the job has removed
                    around.sources[file] = read_source(file)


def print_error(error: BaseException) -> None:
    """Prints a traceback as Python does, without our frames and the job's secrets."""
    pending, seen = [error], set()
    while pending and not os.environ.get("BIGDEBUG_TRACEBACK"):
        each = pending.pop()
        seen.add(id(each))
        each.__traceback__ = _without_ours(each.__traceback__)
        linked = (each.__cause__, each.__context__, *getattr(each, "exceptions", ()))
        pending += [e for e in linked if isinstance(e, BaseException) and id(e) not in seen]
    print(masker.mask("".join(traceback.format_exception(error))), end="", file=sys.stderr)


def _without_ours(first: TracebackType | None) -> TracebackType | None:
    entries = []
    while first:
        entries.append(first)
        first = first.tb_next
    for entry in reversed(entries):
        if not _is_ours(entry.tb_frame.f_globals):
            first = TracebackType(first, entry.tb_frame, entry.tb_lasti, entry.tb_lineno)
    return first


def _is_ours(namespace: Mapping[str, object]) -> bool:
    return str(namespace.get("__name__")).partition(".")[0] == _PACKAGE


def _compile(source: str, path: str, name: str, arguments: Sequence[str]) -> CodeType:
    if is_sql(path):
        return compile_sql(source, path, arguments)
    with compiling(name):
        return compile(source.removeprefix(BOM), path, "exec", dont_inherit=True)


def _status(code: object) -> int:
    if code is None or isinstance(code, int):
        return int(code or 0)
    print(code, file=sys.stderr)
    return 1


def _output_is_unread() -> bool:
    poll = select.poll()
    poll.register(1, select.POLLERR)
    return bool(poll.poll(0))


def _flush_files(main: ModuleType) -> None:
    """Flushes the files that the script left open, as Python would at exit."""
    for value in [*vars(main).values(), sys.stdout]:
        if issubclass(type(value), io.IOBase):
            with contextlib.suppress(OSError, ValueError):
                value.flush()
