"""The user's script and modules: their operations, their probes and their edits."""

import ast
import functools
import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import PurePath
from types import CodeType
from typing import TYPE_CHECKING

from ..analyzer.cells import Line, is_ipynb, is_named, is_of_notebook
from ..analyzer.findings import Frame, Operation
from ..analyzer.sources import is_config, is_python
from ..analyzer.steps import Call
from .compiling import function_of
from .constants import Constants
from .edits import conditions, patches
from .edits.edit import Edit
from .edits.mutants import EditedCode
from .edits.none_guards import none_guards
from .edits.smells import Smells
from .edits.unused import Unused, unused_results
from .notebooks import NotebookModule
from .probes.probe import Listener, Probe
from .probes.probing import ProbedCode
from .sites import BRANCHES, Module, Site
from .source import MAX_CHARACTERS, FunctionNode, Unrewritable, spliced
from .texts import TextFile
from .variants import Substitute, Variant, real_path

if TYPE_CHECKING:
    from .edits.search import SiteEditor

_RECEIVERS = ("self", "cls")
_DATAFLOW_KINDS = ("reducer", "join", "direction", "method", "distinct")
_PLUMBING = re.compile(
    r"print|open|exit|Spark\w+|set[A-Z]\w*|config|master|appName|getOrCreate|stop|add_argument"
    r"|\w*[fF]iles?|save\w*|load|csv|json|parquet|write|info|debug|warning|error"
)


class Program:
    def __init__(self, sources: Mapping[str, str], root: str | os.PathLike[str]) -> None:
        """`sources` has texts by absolute path, and `root` is where their names start."""
        self.root = os.fspath(root)
        self.notes: list[str] = []  # on code that is left as it is
        self._modules: dict[str, Module] = {}
        for path, text in sources.items():
            try:
                if len(text) > MAX_CHARACTERS:
                    raise ValueError(f"it has over {MAX_CHARACTERS:,} characters")
                self._modules[path] = _kind_of(path, text)(path, text)
            except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
                self.notes.append(f"The operations of {path} were not examined: {error}.")
        cells: list[Module] = [each for each in self.modules if isinstance(each, NotebookModule)]
        for cell in cells:
            cell.other_cells = [each for each in cells if each is not cell]
        self._by_real_path = {real_path(path): each for path, each in self._modules.items()}
        self._located: dict[tuple[object, ...], tuple[Module, FunctionNode] | None] = {}

    @property
    def modules(self) -> list[Module]:
        return list(self._modules.values())

    def relative(self, path: str) -> str:
        return PurePath(os.path.relpath(path, self.root)).as_posix()

    def operation(
        self, site: Site, score: float, values: Sequence[str] = (), evidence: str = ""
    ) -> Operation:
        """Returns the site in the form that a finding lists."""
        place = self.relative(site.file), site.line, site.column
        return Operation(*place, site.code, round(score, 4), site.function, list(values), evidence)

    def sites(self, path: str | None = None) -> list[Site]:
        """Lists the sites in the order of the text, an operation before its operands."""
        found = [site for module in self._modules.values() for site in module.nodes]
        found += self._constants.by_site
        chosen = (site for site in found if path in (None, site.file))
        return sorted(chosen, key=lambda site: (site.file, site.line, site.column, -len(site.code)))

    def site_of_frame(self, frame: Frame) -> Site | None:
        """Returns the operation that the frame was running."""
        module = self.module(frame.file)
        if module is None:
            return None
        sites = [site for site in module.nodes if site.kind != "taken"]
        if frame.column is not None and frame.end_line and frame.end_column is not None:
            start = module.offset(frame.line, frame.column)
            end = module.offset(frame.end_line, frame.end_column)
            around = [
                s for s in sites if module.extent(s)[0] <= start <= end <= module.extent(s)[1]
            ]
            if around:
                return min(around, key=lambda site: (len(site.code), site.kind in BRANCHES))
        on_line = [site for site in sites if site.line == frame.line]
        return max(on_line, key=lambda site: len(site.code), default=None)

    def site_of_call(self, call: Call) -> Site | None:
        """Finds a call in a chain by its method's name, and then by where that name stands."""
        module = self.module(call.file)
        if module is None:
            return None
        found = []
        for node, site in module.operations.items():
            if isinstance(node, ast.Call) and site.line <= call.line <= site.end_line:
                name = getattr(node.func, "attr", "")
                line, column = module.place(module.span(node.func)[1] - len(name))
                found.append(
                    (name != call.method, line != call.line, abs(column - call.column), site)
                )
        return min(found, key=lambda each: each[:3])[3] if found else None

    def probed(self, recorder: Listener) -> Variant:
        """Returns the functions with probes, which tell `recorder` what they do."""
        probe = Probe(self._probed_code.taps, recorder)

        @functools.cache
        def probed(module: Module, function: FunctionNode) -> CodeType | None:
            return self._probed_code.code(module, function, probe)

        def substitute_for(code: CodeType) -> Substitute | None:
            new = (found := self.locate(code)) and probed(*found)
            return Substitute(new) if new and new.co_freevars == code.co_freevars else None

        return Variant(self._by_real_path, substitute_for)

    def edited(self, *edits: Edit) -> Variant:
        """Returns the functions with the edits, which must be `swappable` and not overlap."""
        mutant = EditedCode(self._modules, self._constants, edits)

        def substitute_for(code: CodeType) -> Substitute | None:
            found = self.locate(code)
            return mutant.substitute(*found, code) if found else None

        return Variant(self._by_real_path, substitute_for)

    def edits(self, site: Site, suggested: Sequence[object] = ()) -> Iterator[Edit]:
        """Yields the edits of a site, likeliest first. A branch has those of its whole condition.

        `suggested` has numbers and strings to try in place of literals.
        """
        is_known = site in self._modules[site.file].nodes or site in self._constants.by_site
        if is_known and (editor := self._editor(site)):
            yield from editor.of_operation(self._constants, suggested)

    def call_edits(self, call: Call) -> Iterator[Edit]:
        """Yields the edits of the dataflow at a call, likeliest first."""
        if editor := self._editor(self.site_of_call(call)):
            yield from editor.of_call()

    def filter_edit(self, call: Call, condition: str, before: bool = True) -> Edit | None:
        """Inserts `.filter(condition)`, unless that side of the call has no RDD."""
        editor = self._editor(self.site_of_call(call))
        return next(editor.filtered(condition, before), None) if editor else None

    def none_guards(self, site: Site) -> list[Edit]:
        """Returns the edits that keep a None away from it. In a reducer, that would spread."""
        module = self._modules[site.file]
        is_merging = site in module.nodes and self._smells[site.file].merges(module.nodes[site])
        return [] if is_merging else list(none_guards(module, site))

    @functools.cached_property
    def unused_results(self) -> list[Unused]:
        """The edits that put a result which nothing reads to use."""
        return [each for module in self.modules for each in unused_results(module)]

    def binding_edit(self, module: Module, function: FunctionNode, name: str) -> Edit | None:
        """Binds a variable as a default argument, so that the function keeps its present value."""
        editor = self._editor(module.site(function, "value"))
        return next(editor.bound(name), None) if editor else None

    def _editor(self, site: Site | None) -> "SiteEditor | None":
        from .edits.search import SiteEditor  # which imports LibCST

        if site is None:
            return None
        module = self._modules[site.file]
        try:
            return SiteEditor(module, site)
        except Unrewritable as error:
            line = module.chunk_at(site.line).first
            note = f"No edits of the code at {site.file}:{line} were tried: {error}."
            self.notes += [note] * (note not in self.notes)
            return None

    def patched(self, edits: Iterable[Edit]) -> dict[str, str]:
        """Returns the new text of each file that changes."""
        edits = list(edits)
        return {
            path: module.bom + spliced(module.text, splices)
            for path, module in self._modules.items()
            if (splices := [each for edit in edits if edit.file == path for each in edit.splices])
        }

    def encoded(self, edits: Iterable[Edit]) -> dict[str, bytes]:
        """Returns the same as `patched`, in each file's own encoding."""
        return {path: patches.encoded(text) for path, text in self.patched(edits).items()}

    def runnable(self, edits: Iterable[Edit]) -> dict[str, bytes]:
        """Returns the bytes of every file, changed or not. Of a configuration it has only parts."""
        texts = {p: each.bom + each.text for p, each in self._modules.items() if not is_config(p)}
        texts |= self.patched(edits)
        return {path: patches.encoded(text) for path, text in texts.items()}

    def moved(self, script: str, at: Line, edits: Iterable[Edit]) -> Line:
        """Returns what names a line of the script, or of a cell, once the edits are made."""
        if isinstance(at, int):
            return at if is_ipynb(script) else self._moved(script, at, edits)
        name, _, line = at.rpartition(":")
        path = next((each for each in self._modules if is_named(script, each, name)), None)
        return f"{name}:{self._moved(path, int(line), edits)}" if path else at

    def _moved(self, path: str, line: int, edits: Iterable[Edit]) -> int:
        module = self._modules[path]
        end = module.starts[min(line, len(module.lines))]
        earlier = (s for edit in edits if edit.file == path for s in edit.splices if s.end < end)
        return line + sum(s.text.count("\n") - module.text.count("\n", *s[:2]) for s in earlier)

    def smell(self, edit: Edit) -> float:
        """Returns what to add to the edit's size, which is less than 0 if it tidies the code."""
        return self._smells[edit.file].change(edit)

    def forcings(self, edit: Edit) -> list[Edit]:
        """Returns the edits that make the condition around `edit` always true, and always false."""
        return list(conditions.forcings(self._modules[edit.file], edit))

    def bypass(self, site: Site) -> Edit | None:
        """Returns the edit under which the branch that holds the site is never taken, if any."""
        return conditions.bypass(self._modules[site.file], site)

    def narrowed(self, edit: Edit) -> Site:
        """Returns the edit's site, without the chain before it if only the last call changes."""
        module = self._modules[edit.file]
        is_dataflow = edit.kind in _DATAFLOW_KINDS or (edit.kind == "drop" and not edit.swappable)
        match node := module.nodes.get(edit.site):
            case ast.Call(ast.Attribute(chain)) if is_dataflow:
                if module.span(chain)[1] <= min(edit.splices).start:
                    return module.method_site(node)
        return edit.site

    def forgotten(self, site: Site) -> str | None:
        """If the site is a function's result, returns a variable that the function never reads."""
        module = self._modules[site.file]
        node = module.nodes.get(site)
        if node is None or not isinstance(module.parents[node], ast.Return | ast.Yield):
            return None
        scope = module.scopes[node]
        unread = (name for name in scope.bindings if not module.reads[scope, name])
        return next((name for name in unread if name[0] != "_" and name not in _RECEIVERS), None)

    def is_computation(self, site: Site) -> bool:
        """Whether the site can affect the records. Printing, paths and settings cannot."""
        module = self._modules[site.file]
        node = module.nodes.get(site)
        if node is None:
            return True
        for each in (node, *module.ancestors(node)):
            if isinstance(each, ast.Lambda):
                return True
            if isinstance(each, ast.stmt):
                break
            name = getattr(func := getattr(each, "func", None), "attr", getattr(func, "id", ""))
            is_receiver = each is not node and func and node in ast.walk(func)
            if _PLUMBING.fullmatch(name) and not is_receiver:
                return False
        return not re.search(r"\b(sys\.argv|__name__|os\.environ)\b", module.code(node))

    def diff(self, edits: Iterable[Edit]) -> str:
        """Returns a diff for `patch -p1` in the root folder."""
        return "".join(
            patches.unified_diff(
                self.relative(path), (old := self._modules[path]).bom + old.text, new
            )
            for path, new in self.patched(edits).items()
        )

    @functools.cached_property
    def _constants(self) -> Constants:
        return Constants(self._modules.values())

    @functools.cached_property
    def _smells(self) -> dict[str, Smells]:
        return {path: Smells(module) for path, module in self._modules.items()}

    @functools.cached_property
    def _probed_code(self) -> ProbedCode:
        return ProbedCode(self._constants, self.notes)

    def module(self, path: str) -> Module | None:
        return self._by_real_path.get(real_path(os.path.join(self.root, path)))

    def locate(self, code: CodeType) -> tuple[Module, FunctionNode] | None:
        key = code.co_filename, code.co_firstlineno, code.co_name, code.co_linetable
        if key not in self._located:
            module = self.module(code.co_filename)
            function = module and function_of(code, module.functions)
            self._located[key] = (module, function) if module and function else None
        return self._located[key]


def _kind_of(path: str, text: str) -> type[Module]:
    if is_of_notebook(path, text):
        return NotebookModule
    return Module if is_python(path) else TextFile
