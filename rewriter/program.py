"""The user's script and modules: their operations, their probed twins and their edits."""

import ast
import functools
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import PurePath
from types import CodeType

from ..analyzer.findings import Frame, Operation
from ..analyzer.steps import Call
from .compiling import function_of
from .constants import Constants
from .edits import patches, search
from .edits.dataflow import DATAFLOW_KINDS, Dataflow
from .edits.edit import Edit
from .edits.mutants import Mutant
from .edits.smells import Smells
from .probes.probe import Probe
from .probes.probing import Twins
from .probes.recorder import Recorder
from .sites import BRANCHES, Function, Module, Site
from .source import MAX_CHARACTERS, FunctionNode, spliced
from .variants import Twin, Variant, real_path

_RECEIVERS = ("self", "cls")


class Program:
    def __init__(self, sources: Mapping[str, str], root: str | os.PathLike[str]) -> None:
        """`sources` has texts by absolute path, and `root` is the script's folder."""
        self.root = os.fspath(root)
        self.notes: list[str] = []  # on code that is left as it is
        self._modules: dict[str, Module] = {}
        for path, text in sources.items():
            try:
                if len(text) > MAX_CHARACTERS:
                    raise ValueError(f"it has over {MAX_CHARACTERS:,} characters")
                self._modules[path] = Module(path, text)
            except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
                self.notes.append(f"The operations of {path} were not examined: {error}.")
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
        """The site as a finding lists it."""
        place = self.relative(site.file), site.line, site.column
        return Operation(*place, site.code, round(score, 4), site.function, list(values), evidence)

    def sites(self, path: str | None = None) -> list[Site]:
        """In the order of the text, an operation before its operands."""
        found = [site for module in self._modules.values() for site in module.nodes]
        found += self._constants.by_site
        chosen = (site for site in found if path in (None, site.file))
        return sorted(chosen, key=lambda site: (site.file, site.line, site.column, -len(site.code)))

    def site_of_frame(self, frame: Frame) -> Site | None:
        """The operation that the frame was running."""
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
        """A call in a chain is known by its method's name, and then by where that name stands."""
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

    def function_of(self, code: CodeType) -> Function | None:
        found = self.locate(code)
        return found[0].function(found[1]) if found else None

    def probed(self, recorder: Recorder) -> Variant:
        """The same functions, telling `recorder` what they do."""
        probe = Probe(self._twins.taps, recorder)

        @functools.cache
        def probed(module: Module, function: FunctionNode) -> CodeType | None:
            return self._twins.code(module, function, probe)

        def twin_of(code: CodeType) -> Twin | None:
            twin = (found := self.locate(code)) and probed(*found)
            return Twin(twin) if twin and twin.co_freevars == code.co_freevars else None

        return Variant(self._by_real_path, twin_of)

    def edited(self, *edits: Edit) -> Variant:
        """The functions with these edits, which must be `swappable` and must not overlap."""
        mutant = Mutant(self._modules, self._constants, edits)

        def twin_of(code: CodeType) -> Twin | None:
            found = self.locate(code)
            return mutant.twin(*found, code) if found else None

        return Variant(self._by_real_path, twin_of)

    def edits(self, site: Site, suggested: Sequence[object] = ()) -> Iterator[Edit]:
        """Likeliest first. `suggested` has numbers and strings to try in place of literals.

        A branch has the edits of its whole condition.
        """
        module = self._modules[site.file]
        if site in module.nodes or site in self._constants.by_site:
            yield from search.ordered(
                module, search.of_site(module, self._constants, site, suggested)
            )

    def call_edits(self, call: Call) -> Iterator[Edit]:
        """Edits of the dataflow, likeliest first."""
        if site := self.site_of_call(call):
            module = self._modules[site.file]
            yield from search.ordered(module, search.of_call(module, site))

    def filter_edit(self, call: Call, condition: str, before: bool = True) -> Edit | None:
        """Inserts `.filter(condition)`, unless that side of the call has no RDD."""
        if site := self.site_of_call(call):
            module = self._modules[site.file]
            node, text = module.nodes[site], f"filter({condition})"
            if isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute):
                for change in Dataflow(module).insertion(
                    "filter", 4, node, node.func, text, before
                ):
                    return change.at(module, site, swappable=False)
        return None

    def binding_edit(self, function: Function, name: str) -> Edit:
        """Binds a variable as a default argument, so that the function keeps today's value."""
        module = self._modules[function.file]
        node = next(each for each in module.functions if module.function(each) == function)
        change = Dataflow(module).binding(node, name)
        return change.at(module, module.site(node, "value"), swappable=False)

    def patched(self, edits: Iterable[Edit]) -> dict[str, str]:
        """The new text of each file that changes."""
        edits = list(edits)
        return {
            path: module.bom + spliced(module.text, splices)
            for path, module in self._modules.items()
            if (splices := [each for edit in edits if edit.file == path for each in edit.splices])
        }

    def encoded(self, edits: Iterable[Edit]) -> dict[str, bytes]:
        """Like `patched`, in each file's own encoding."""
        return {path: patches.encoded(text) for path, text in self.patched(edits).items()}

    def runnable(self, edits: Iterable[Edit]) -> dict[str, bytes]:
        """Every file, edited."""
        texts = {path: each.bom + each.text for path, each in self._modules.items()}
        texts |= self.patched(edits)
        return {path: patches.encoded(text) for path, text in texts.items()}

    def moved(self, path: str, line: int, edits: Iterable[Edit]) -> int:
        """The number that a line has once the edits are made."""
        module = self._modules[path]
        end = module.starts[min(line, len(module.lines))]
        earlier = (s for edit in edits if edit.file == path for s in edit.splices if s.end < end)
        return line + sum(s.text.count("\n") - module.text.count("\n", *s[:2]) for s in earlier)

    def smell(self, edit: Edit) -> float:
        """What to add to the edit's size for how it leaves the code: less than 0 if tidier."""
        return self._smells[edit.file].change(edit)

    def forcings(self, edit: Edit) -> list[Edit]:
        """If the edit is in a condition, those that make it always true and always false."""
        return list(search.forcings(self._modules[edit.file], edit))

    def bypass(self, site: Site) -> Edit | None:
        """If the site is in a branch, the edit under which that is never taken."""
        return search.bypass(self._modules[site.file], site)

    def narrowed(self, edit: Edit) -> Site:
        """The edit's site, less the chain of calls before it if only the last one changes."""
        module = self._modules[edit.file]
        is_dataflow = edit.kind in DATAFLOW_KINDS or (edit.kind == "drop" and not edit.swappable)
        match node := module.nodes.get(edit.site):
            case ast.Call(ast.Attribute(chain, name) as method) if is_dataflow:
                start = module.span(method)[1] - len(name)
                if module.span(chain)[1] <= min(edit.splices).start:
                    return module.site(node, "call", (start, module.span(node)[1]))
        return edit.site

    def forgotten(self, site: Site) -> str | None:
        """If the site is a function's result, a variable that the function sets and never reads."""
        module = self._modules[site.file]
        node = module.nodes.get(site)
        if node is None or not isinstance(module.parents[node], ast.Return | ast.Yield):
            return None
        scope = module.scopes[node]
        unread = (name for name in scope.bindings if not module.reads[scope, name])
        return next((name for name in unread if name[0] != "_" and name not in _RECEIVERS), None)

    def is_computation(self, site: Site) -> bool:
        """Whether it may bear on the records, as printing, paths and settings do not."""
        module = self._modules[site.file]
        node = module.nodes.get(site)
        return node is None or search.is_computation(module, node)

    def diff(self, edits: Iterable[Edit]) -> str:
        """For `patch -p1` in the script's folder."""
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
    def _twins(self) -> Twins:
        return Twins(self._constants, self.notes)

    def module(self, path: str) -> Module | None:
        return self._by_real_path.get(real_path(os.path.join(self.root, path)))

    def locate(self, code: CodeType) -> tuple[Module, FunctionNode] | None:
        key = code.co_filename, code.co_firstlineno, code.co_name, code.co_linetable
        if key not in self._located:
            module = self.module(code.co_filename)
            function = module and function_of(code, module.functions)
            self._located[key] = (module, function) if module and function else None
        return self._located[key]
