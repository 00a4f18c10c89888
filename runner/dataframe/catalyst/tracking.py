"""Tags that tell a frame's rows apart, so that they can be followed from any step to any other.

A row's tags say which inputs and groups it came from, and are the same in every replay. Their
digest is the row's identity. A marked step adds it as one more tag, as a source adds its number.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from .session import Java, items
from .tagging import Tag, Tagged, Tagger

APART = -1  # owns the tags that only tell apart rows of the same origin


@dataclass
class Tracker(Tagger):
    marks: frozenset[int] = frozenset()  # steps, none of them a source
    met: list[int] = field(default_factory=list)  # the sources and marks that tag some rows
    windowed: set[int] = field(default_factory=set)  # those of them that pass through a window

    def tag(self, plan: Java, is_root: bool = True, step: int = -1) -> Tagged:
        earlier = len(self.met)
        rows = super().tag(plan, is_root, step)
        if plan.nodeName() == "Window":
            self.windowed.update(self.met[earlier:])
        for mark in self._marks_on([plan]):
            self.met.append(mark)
            rows = self._with(rows, self.identity(rows), mark)
        return rows

    def identity(self, rows: Tagged) -> Java:
        return self.catalyst.digest(self._keys(rows))

    def among(self, rows: Tagged, identities: Iterable[int]) -> Java:
        return self.catalyst.among(self.identity(rows), identities)

    def loses(self, step: int) -> bool:
        """Returns whether the tags lose track of that step's rows, so that any may matter."""
        return step in self.whole or step not in self.met

    def _keys(self, rows: Tagged) -> list[Java]:
        return [tag.column for tag in rows.tags if tag.owner not in self.marks]

    def _source(self, plan: Java, row: Java) -> Tagged:
        rows = super()._source(plan, row)
        self.met += [tag.owner for tag in rows.tags if isinstance(tag.owner, int)]
        return rows

    def _opaque(self, plan: Java) -> Tagged:
        return self._apart(super()._opaque(plan), items(plan.output()))

    def _note_whole(self, plan: Java) -> None:
        super()._note_whole(plan)
        self.whole.update(self._marks_on(self.catalyst.nodes(plan)))

    def _generate(self, plan: Java, child: Tagged) -> Tagged:
        """Tags each generated item with its position, which tells it from an equal item."""
        catalyst, made = self.catalyst, items(plan.generatorOutput())
        if plan.generator().nodeName() == "Explode":
            made.insert(0, catalyst.named(catalyst.no_number("Integer")).toAttribute())
            generator = catalyst.make("PosExplode", plan.generator().child())
            plan = catalyst.changed(plan, generator=generator, generatorOutput=catalyst.seq(made))
        return self._apart(self._passing(plan, child), made)

    def _expand(self, plan: Java, child: Tagged) -> Tagged:
        old = plan.child().outputSet()
        new = [column for column in items(plan.output()) if not old.contains(column)]
        return self._apart(super()._expand(plan, child), new)

    def _flatmapgroupsinpandas(self, plan: Java, child: Tagged) -> Tagged:
        return self._apart(super()._flatmapgroupsinpandas(plan, child), items(plan.output()))

    def _apart(self, rows: Tagged, columns: list[Java]) -> Tagged:
        return self._with(rows, self.catalyst.digest(list(map(self.catalyst.text, columns))), APART)

    def _with(self, rows: Tagged, digest: Java, owner: int) -> Tagged:
        column = self.catalyst.named(digest)
        tags = (*rows.tags, Tag(column.toAttribute(), owner))
        return replace(rows, plan=self.catalyst.widened(rows.plan, [column]), tags=tags)

    def _marks_on(self, nodes: Iterable[Java]) -> list[int]:
        found = (step for node in nodes for step in self.catalyst.marks(node))
        return [step for step in found if step in self.marks] if self.marks else []
