"""What tasks may leave in a worker's modules and broadcast values, for later tasks to find.

Once a stage has done so, no stage that could find it is reused or kept.
"""

from ...analyzer.reuse.fingerprints import Imported
from ...analyzer.reuse.functions import FunctionFacts
from ...analyzer.reuse.outline import Outline
from ..stages.stage import Stage
from .inspection import Inspection
from .tasks import stages_before

MOST_COMPARED = 1 << 20  # bytes, before and after each task


class WorkerState:
    def __init__(self, script: str, outline: Outline) -> None:
        self.script, self.outline = script, outline
        self._actions: dict[int, int] = {}  # the first that needed each stage
        self._action = 0
        self._unaffected: set[int] | None = None  # stages, once one has left something
        self._inspections: dict[int, Inspection] = {}
        self._mutating: dict[Imported, None] = {}  # whose instances may reach any later stage

    @property
    def is_changed(self) -> bool:
        return self._unaffected is not None

    def before_action(self, top: Stage, consumer: FunctionFacts | None) -> list[Stage]:
        """Returns the action's last stage, and those that no earlier action needed."""
        self._action += 1
        fresh = [top, *stages_before(top, self._actions)]
        for stage in sorted(fresh, key=lambda stage: stage.id):
            self._actions.setdefault(stage.id, self._action)
            self._plan(stage, consumer if stage is top else None)
        return fresh

    def inspection(self, stage: Stage) -> Inspection:
        return self._inspections[stage.id]

    def changed_by(self, stage: Stage | None) -> None:
        """Notes that this stage, or with None Spark's own work, has changed the workers."""
        before = {each for each, action in self._actions.items() if action < self._action}
        before.update(each.id for each in (stages_before(stage) if stage else ()))
        self._unaffected = before if self._unaffected is None else self._unaffected & before

    def affects(self, stage: Stage) -> bool:
        if self._unaffected is None or stage.id in self._unaffected:
            return False
        return any(known.facts.shares for known in self.outline.upto(stage.root))

    def _plan(self, stage: Stage, consumer: FunctionFacts | None) -> None:
        """Tasks look whether they changed anything. If they cannot, they are taken to."""
        steps = [self.outline[step].facts for step in stage.steps]
        facts = [*steps, *filter(None, [consumer])]
        mutates = any(each.mutates for each in facts)
        closures = [step.closure for step in stage.steps.values()] + [stage.consumer]
        compared = [
            closure
            for closure, each in zip(closures, facts, strict=False)
            if closure and mutates and each.shares
        ]
        self._mutating.update({f.imported: None for f in steps if f.imported and f.mutates})
        imported = list(self._mutating)
        size = sum(f.size for f in facts if mutates and f.shares) + sum(i.size for i in imported)
        if size > MOST_COMPARED or (compared and any(each.doubt for each in facts)):
            self.changed_by(stage)
        if self.is_changed and stage.id not in (self._unaffected or ()):
            compared, imported = [], []
        self._inspections[stage.id] = Inspection(self.script, (), tuple(compared), tuple(imported))
