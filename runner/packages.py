"""Finds a job's entry and the user's modules that it imports, without running any of them."""

import ast
import contextlib
import functools
import importlib.util
import os
import re
import shutil
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from importlib.machinery import PathFinder
from pathlib import Path

from ..analyzer.errors import Refusal
from .sources import FRAMEWORKS, exists, is_users, parsed, read_source

_IMPORTING = ("import_module", "__import__", "run_module")
_USES_SPARK = re.compile(rb"^\s*(from|import) pyspark\b", re.MULTILINE)


def console_script(name: str) -> str | None:
    """Returns the file of a Python command that is installed under that name."""
    if os.sep in name or os.path.isfile(name):
        return None
    found = shutil.which(name, path=os.path.dirname(sys.executable)) or shutil.which(name)
    if not found:
        return None
    with open(found, "rb") as file:
        opening = file.read(1024)
    return found if opening.startswith(b"#!") and b"python" in opening else None


def search_path(py_files: Iterable[str]) -> list[str]:
    """Returns the entries of `sys.path` under which those files and archives are imported."""
    found = []
    for file in map(os.path.abspath, py_files):
        if not os.path.exists(file):
            raise Refusal(f"--py-files names {os.path.relpath(file)}, which does not exist.")
        found.append(os.path.dirname(file) if file.endswith(".py") else file)
    return list(dict.fromkeys(found))


class ModuleFinder:
    def __init__(self, folder: str, path: Sequence[str] = ()) -> None:
        """`folder` and `path` come first in the job's import path."""
        self._folder, self._path = folder, [folder, *path, *sys.path]
        self._stems = functools.cache(self._find_stems)
        self.packages: list[str] = []  # the folders of installed ones that are the job itself

    def main_of(self, module: str) -> tuple[str, str]:
        """Returns the name and the file of what `python -m` would run."""
        is_name = all(map(str.isidentifier, module.replace("-", "_").split(".")))
        for name in (f"{module}.__main__", module) if is_name else ():
            if file := next((e for e in self._places(name) if exists(f"{e}.py")), None):
                self._adopt(self._stems(name.partition(".")[0]))
                return name, f"{file}.py"
        if is_name and any(map(os.path.isdir, self._places(module))):
            raise Refusal(f"{module} is a package with no __main__.py. Name one of its modules.")
        raise Refusal(
            f"There is no module {module}. Give its dotted name, from the folder that holds its "
            "package, or install the package."
        )

    def sources(self, path: str, source: str, module: str = "") -> dict[str, str]:
        """Returns the entry and the user's modules, also those that only a worker imports.

        An entry that never mentions PySpark only starts the job, which is in a package that does.
        """
        found = self._closure({path: source}, self._files(module))
        if not any("pyspark" in text for text in found.values()):
            names = (name for file, text in found.items() for name in _imported(text, file))
            tops = {each.partition(".")[0] for each in names if isinstance(each, str)}
            stems = (each for top in tops - sys.stdlib_module_names for each in self._stems(top))
            self._adopt(filter(_uses_spark, stems))
            found = self._closure(found, self._files(module))
        return found

    def with_imports(self, sources: Mapping[str, str]) -> dict[str, str]:
        return self._closure(sources, ())

    def by_computed_names(self, sources: Mapping[str, str]) -> dict[str, str]:
        """Returns those and the modules that they may import by a name which they compute."""
        folders: list[str] = []
        for file, text in sources.items():
            for prefix in _computed_prefixes(text):
                folders += self._places(prefix) if prefix else _packages_near(file)
        files = (str(each) for folder in folders for each in Path(folder).rglob("*.py"))
        return self._closure(sources, files) if folders else dict(sources)

    def _adopt(self, stems: Iterable[str]) -> None:
        self.packages += (each for each in stems if not is_users(f"{each}.py", self._folder))

    def _closure(self, known: Mapping[str, str], more: Iterable[str]) -> dict[str, str]:
        sources = dict(known)
        pending = [*more, *(e for file, text in known.items() for e in self._imports(text, file))]
        for file in pending:
            if file not in sources and exists(file) and is_users(file, self._folder, self.packages):
                with contextlib.suppress(Refusal):  # importing it will say what is wrong
                    sources[file] = read_source(file)
                    pending += self._imports(sources[file], file)
        return sources

    def _imports(self, source: str, file: str) -> Iterator[str]:
        for name in _imported(source, file):
            yield from self._files(name) if isinstance(name, str) else _along(*name)

    def _files(self, module: str) -> Iterator[str]:
        """Yields the files that importing it may run."""
        top, *rest = module.split(".")
        for stem in self._stems(top):
            yield from _along(os.path.dirname(stem), [os.path.basename(stem), *rest])

    def _places(self, module: str) -> list[str]:
        top, *rest = module.split(".")
        return [os.path.join(stem, *rest) for stem in self._stems(top)]

    def _find_stems(self, top: str) -> list[str]:
        """Returns a top-level package's folders, or a module's file without its ending."""
        if not top or top in FRAMEWORKS:
            return []
        spec = PathFinder.find_spec(top, self._path)
        if not spec and top not in sys.modules:
            spec = importlib.util.find_spec(top)  # an editable install may have its own finder
        if spec and spec.submodule_search_locations:
            return list(map(os.path.abspath, spec.submodule_search_locations))
        origin = (spec and spec.origin) or ""
        return [os.path.abspath(origin.removesuffix(".py"))] * origin.endswith(".py")


def _along(folder: str, parts: Sequence[str]) -> Iterator[str]:
    for part in parts:
        folder = os.path.join(folder, part)
        yield from (f"{folder}.py", os.path.join(folder, "__init__.py"))


def _imported(source: str, file: str) -> Iterator[str | tuple[str, list[str]]]:
    """Yields dotted names or, for a relative import, its folder and the parts of its name."""
    for node in ast.walk(parsed(source)):
        match node:
            case ast.Import(aliases):
                yield from (each.name for each in aliases)
            case ast.ImportFrom(module, aliases, level):
                above = os.path.normpath(os.path.join(file, *[".."] * level))
                for name in (".".join(filter(None, [module, each.name])) for each in aliases):
                    yield (above, name.split(".")) if level else name


def _computed_prefixes(source: str) -> Iterator[str]:
    """Yields the package that each import by a call starts with, or "" if that is not known."""
    for node in ast.walk(parsed(source)) if any(e in source for e in _IMPORTING) else ():
        match node:
            case ast.Call(ast.Name(name) | ast.Attribute(attr=name), [first, *_]):
                if name in _IMPORTING:
                    written = re.match(r"""f?["'](\w+)\.""", ast.unparse(first))
                    yield written[1] if written else ""


def _packages_near(file: str) -> list[str]:
    """Returns the package that holds the file, or else those beside it."""
    within = [each for each in Path(file).parents if (each / "__init__.py").exists()]
    beside = (each.parent for each in Path(file).parent.glob("*/__init__.py"))
    return list(map(str, within[-1:] or beside))


def _uses_spark(stem: str) -> bool:
    files = [*Path(stem).rglob("*.py"), Path(f"{stem}.py")]
    return any(each.is_file() and _USES_SPARK.search(each.read_bytes()) for each in files)
