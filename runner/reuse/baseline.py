"""All that a run depends on besides its steps and their inputs.

An earlier run is drawn on only if this is as it was, so that the plans show the whole difference.
"""

import contextlib
import os
import re
import sys
import sysconfig
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ...analyzer.errors import Refusal
from ...analyzer.reuse.fingerprints import digest
from ...analyzer.reuse.modules import unexplained_edits
from ..effects.audit import Effect
from ..sources import BOM, read_source
from ..stages.stage import TaskEffects
from .loaded import installed_files, users_modules
from .versions import SPECIAL, Version, by_path, is_current, version_of

# A shell, a terminal, pytest, Spark or we set these anew for each run. No reusable step can read
# the environment, and what the driver or a module makes of them is in the steps' fingerprints.
_VOLATILE = re.compile(
    r"_|SHLVL|(OLD)?PWD|COLUMNS|LINES|TMPDIR|WINDOWID|TMUX_PANE|TERM_SESSION_ID|SSH_\w+"
    r"|BIGDEBUG_\w+|PYTEST_\w+|_?(PY)?SPARK_\w+|JAVA_TOOL_OPTIONS"
    r"|PYTHON(HASHSEED|IOENCODING|DONTWRITEBYTECODE)"
)
_ZONE = "/etc/localtime"  # which the C library reads unseen
_NO_FILES = ("/proc/", "/sys/")


class UserModule(NamedTuple):
    file: str
    source: str


@dataclass
class Baseline:
    settings: dict[str, str] = field(default_factory=dict)  # digests, by what a message calls them
    modules: dict[str, UserModule] = field(default_factory=dict)  # the user's, by name
    files: dict[str, Version] = field(default_factory=dict)  # that the user's code read
    read_on_import: set[str] = field(default_factory=set)  # those of them that workers read too
    installed: dict[str, Version] = field(default_factory=dict)  # the files of other modules

    def edited(self) -> Iterator[str]:
        """Yields the modules, and the files that they read, that have changed on disk since."""
        yield from (m.file for name, m in self.modules.items() if _read(name, m.file) != m)
        read = sorted(self.read_on_import & self.files.keys())
        yield from (path for path in read if not is_current(path, self.files[path]))


class BaselineObserver:
    """Gathers a run's baseline as it goes."""

    def __init__(
        self, script: str, arguments: Sequence[str], private: str, earlier: Iterable[Baseline]
    ) -> None:
        """Files in the `private` folder do not count, since the job wrote them itself."""
        self.script = script
        self.baseline = Baseline()
        self.change: str | None = None  # of the baseline, since the first action
        self._ignored = (*_NO_FILES, os.path.join(os.path.abspath(private), ""))
        self._at_start = digest(list(arguments)), os.getcwd(), _environment()
        self._known = by_path(each.installed | each.files for each in earlier)
        self._read: list[tuple[str, Version]] = []  # by the driver, since its last action
        self._seen: dict[str, Version] = {}
        self._written = {script}
        self._imported: set[str] = set()  # the user's modules that the driver has
        self._on_disk: dict[str, Version] = {}

    @property
    def extent(self) -> tuple[int, int]:
        """A measure that grows whenever the run comes to depend on more."""
        return len(self._imported), len(self.baseline.files)

    def hear(self, event: Effect) -> None:
        """Notes a file that the driver writes, or the version of one before the driver reads it."""
        path = event.path
        if not path or path in self._written or path.startswith(self._ignored):
            return
        if event.writes:
            self._written.add(path)
        elif event.importing or (event.name == "open" and not os.path.isdir(path)):
            known = [self._seen[path]] if path in self._seen else self._known[path]
            version = self._seen[path] = version_of(path, known)
            self.baseline.read_on_import.update([path] * event.importing)
            self._read += [(path, version)] * (version != SPECIAL)

    def note(self, observed: TaskEffects) -> None:
        """Notes what a worker imported and read."""
        for name in observed.modules.keys() - self.baseline.modules.keys():
            self.baseline.modules[name] = _read(name, observed.modules[name])
        self.baseline.read_on_import |= observed.files
        for path in observed.files - self.baseline.files.keys():
            if not path.startswith(self._ignored):
                self.baseline.files[path] = self._version(path)

    def before_action(self, engine: object) -> None:
        """Updates the baseline. `engine` is any value that says how the workers are set up."""
        baseline, (arguments, directory, environment) = self.baseline, self._at_start
        now = _environment()
        settings = {
            f"the environment variable {name}": digest(environment.get(name), now.get(name))
            for name in environment | now
        } | {"the workers' Python or environment": digest(engine)}
        if not baseline.settings:
            baseline.files[_ZONE] = self._version(_ZONE)
            baseline.settings = settings | {
                "the list of arguments": arguments,
                "the working directory": digest(directory),
                "the Python interpreter": digest(sys.executable, sys.version, sys.flags.optimize),
                "the set of installed packages": digest(_distributions()),
            }
        changes = [name for name in settings if settings[name] != baseline.settings.get(name)]
        for path, version in self._read:
            if baseline.files.setdefault(path, version).digest != version.digest:
                changes.append(_shown(path))
        changes += map(_shown, self._written & baseline.files.keys())
        self.change, self._read = self.change or next(iter(changes), None), []
        modules = users_modules(self.script)
        self._imported.update(modules)
        self.note(TaskEffects(modules=modules))

    def difference(self, old: Baseline) -> str | None:
        """Returns the first difference. With none, this run depends on all that the old did."""
        found = next(self._differences(old), None)
        if not found:
            for name in old.modules.keys() - self.baseline.modules.keys():
                self.baseline.modules[name] = _read(name, old.modules[name].file)
            self.baseline.files = {p: self._version(p) for p in old.files} | self.baseline.files
            self.baseline.read_on_import |= old.read_on_import
            self.baseline.installed |= {path: self._on_disk[path] for path in old.installed}
        return found

    def finish(self) -> Baseline:
        for path in installed_files(self.script):
            self.baseline.installed[path] = self._version(path, hashed=0)
        return self.baseline

    def _differences(self, old: Baseline) -> Iterator[str]:
        new = self.baseline
        for name in sorted(old.settings | new.settings):
            if old.settings.get(name) != new.settings.get(name):
                yield name
        for name in sorted(self._imported - old.modules.keys()):
            yield f"the set of modules, which now has {name},"
        now = {n: new.modules.get(n) or _read(n, each.file) for n, each in old.modules.items()}
        sources = ({name: each.source for name, each in run.items()} for run in (old.modules, now))
        for name in unexplained_edits(*sources):
            yield _shown(now[name].file)
        for path, version in old.files.items():
            if (new.files.get(path) or self._version(path)).digest != version.digest:
                yield _shown(path)
        for path, version in old.installed.items():
            if self._version(path, hashed=0).digest != version.digest:
                yield path

    def _version(self, path: str, **how: int) -> Version:
        if path not in self._on_disk:
            self._on_disk[path] = version_of(path, self._known[path], **how)
        return self._on_disk[path]


def _environment() -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if not _VOLATILE.fullmatch(name)}


def _distributions() -> list[str]:
    """Returns the names of the installed packages' metadata folders, which hold their versions."""
    names: set[str] = set()
    for folder in {sysconfig.get_path("purelib"), *sys.path}:
        with contextlib.suppress(OSError):
            names.update(os.listdir(folder))
    return sorted(name for name in names if name.endswith((".dist-info", ".pth")))


def _read(name: str, file: str) -> UserModule:
    try:
        return UserModule(file, read_source(file).removeprefix(BOM))
    except Refusal:  # it is gone, or in an archive
        loader: Any = getattr(sys.modules.get(name), "__loader__", None)
        return UserModule(file, loader.get_source(name) if hasattr(loader, "archive") else "")


def _shown(path: str) -> str:
    return path.removeprefix(os.path.join(os.getcwd(), ""))
