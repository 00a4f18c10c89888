"""Runs the rules on a site or a call, and writes their edits in the order in which to try them."""

import ast
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

import libcst as cst

from ...analyzer.errors import logger
from ..constants import Constants
from ..sites import BRANCHES, Module, Site
from ..source import Splice
from ..writing import trimmed, write
from . import chains
from .edit import Change, Edit
from .nodes import number_in
from .rule import Rewrite, Rule, RuleContext
from .rules import CALL_RULES, CONSTANT_RULES, RULES
from .rules.negations import negated


class SiteEditor:
    """Makes the edits of one site. Raises `Unrewritable` if LibCST cannot hold its statement."""

    def __init__(self, module: Module, site: Site) -> None:
        self._module, self._site = module, site
        self._syntax = module.syntax(site.line)
        self._node = self._syntax.at(module.extent(site))

    def of_operation(self, constants: Constants, suggested: Sequence[object]) -> Iterator[Edit]:
        """Edits an operation and its plain operands, or all of a condition or a definition."""
        module, site = self._module, self._site
        definition = constants.by_site.get(site)
        if definition and definition.is_constant:
            yield from self._of_constant(constants, suggested)
            return
        known = {"suggested": suggested, "constants": list(constants.of_module(module))}
        root = definition.value if definition else module.nodes[site]
        found = [(each, site) for each in negated(self._node)] if site.kind in BRANCHES else []
        for node in module.walk(root) if definition or site.kind in BRANCHES else [root]:
            if node is root or node in module.operations:
                for part in (node, *self._operands(node)):
                    rewrites = self._apply(RULES, part, is_operand=part is not node, **known)
                    found += [(each, module.operations.get(node, site)) for each in rewrites]
        swappable = not definition and module.scopes[root].function is not None
        yield from (change.at(module, own, swappable) for change, own in self._written(found))

    def of_call(self) -> Iterator[Edit]:
        """Edits the dataflow. An edit within a lambda belongs to the site of its body."""
        module, call = self._module, self._module.nodes[self._site]
        if not (isinstance(call, ast.Call) and isinstance(call.func, ast.Attribute)):
            return
        lambdas = {module.span(each): each for each in call.args if isinstance(each, ast.Lambda)}
        for edit in self._in_place(self._apply(CALL_RULES, call)):
            for (start, end), function in lambdas.items():
                if start < edit.splices[0].start < end:
                    own = module.operations.get(function.body, self._site)
                    edit = Change(edit.kind, edit.size, edit.splices).at(module, own, True)
            yield edit

    def filtered(self, condition: str, before: bool) -> Iterator[Edit]:
        code = f"filter({condition})"
        return self._in_place(chains.inserted("filter", 4, self._node, code, before))

    def bound(self, name: str) -> Iterator[Edit]:
        return self._in_place(chains.bound(self._node, name))

    def changed(self, kind: str, change: Callable[[Any], cst.CSTNode]) -> Iterator[Edit]:
        """Puts what `change` makes of the site's node in its place."""
        return self._in_place(
            [Rewrite(kind, 1, self._node, change(self._node))] if self._node else []
        )

    def _of_constant(self, constants: Constants, suggested: Sequence[object]) -> Iterator[Edit]:
        definition = constants.by_site[self._site]
        made = [each for each in constants.by_site.values() if definition in each.ancestry]
        affected = [each for each in made if each.is_constant]
        found = [
            (each, self._site)
            for node in (definition.value, *self._operands(definition.value, deep=True))
            for each in self._apply(CONSTANT_RULES, node, suggested=suggested, in_constant=True)
        ]
        for change, site in self._written(found):
            texts = {definition: definition.edited(change.splices)}
            if all(each.is_computable(texts) for each in affected):
                yield change.at(self._module, site, any(each.reads for each in affected))

    def _apply(self, rules: Iterable[Rule], analysed: ast.AST, **known: Any) -> Iterator[Rewrite]:
        if node := self._concrete(analysed):
            context = RuleContext(self._module, self._syntax, node, analysed, **known)
            for rule in rules:
                try:
                    yield from rule(node, context)
                except cst.CSTValidationError:  # as for a name put beside a keyword, with no space
                    logger.debug("%s built code that cannot parse.", rule.__name__, exc_info=True)

    def _written(self, found: Iterable[tuple[Rewrite, Site]]) -> Iterator[tuple[Change, Site]]:
        """Yields each real change once, the likeliest first."""
        text, seen = self._module.text, set[tuple[Splice, ...]]()
        for (kind, size, old, new), site in sorted(found, key=lambda each: each[0].size):
            splices = write(self._syntax, old, new)
            if splices not in seen and any(text[s.start : s.end] != s.text for s in splices):
                seen.add(splices)
                yield Change(kind, size, splices), site

    def _in_place(self, rewrites: Iterable[Rewrite]) -> Iterator[Edit]:
        """Writes edits of a call, and leaves the text of the chain before it alone."""
        module, start = self._module, self._module.extent(self._site)[0]
        for (kind, size, splices), site in self._written((each, self._site) for each in rewrites):
            splices = tuple(trimmed(module.text, s) if s.start == start else s for s in splices)
            yield Change(kind, size, splices).at(module, site, swappable=False)

    def _operands(self, node: ast.AST, deep: bool = False) -> Iterator[ast.AST]:
        """Yields the parts that are no operations themselves, or with `deep` all of them."""
        if number_in(self._concrete(node)) is None:  # a negative number is one literal
            for child in self._module.children(node):
                if deep or not (child in self._module.operations or isinstance(child, ast.Lambda)):
                    yield child
                    yield from self._operands(child, deep)

    def _concrete(self, node: ast.AST) -> cst.CSTNode | None:
        is_placed = isinstance(node, ast.expr | ast.AugAssign)
        return self._syntax.at(self._module.span(node)) if is_placed else None
