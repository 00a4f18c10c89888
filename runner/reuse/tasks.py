"""What tells one task from another, from run to run."""

from collections.abc import Container, Iterator, Sequence

from ...analyzer.reuse.fingerprints import digest
from ...analyzer.reuse.outline import Outline, OutlineStep
from ...analyzer.steps import Combine, Route, Split, Text
from ..stages.stage import Stage


def task_key(
    outline: Outline, stage: Stage, partition: int, inputs: Sequence[object], routed: bool = True
) -> str:
    """Returns the fingerprint of a task that reads those inputs, with or without its routing."""
    places = {step: at for at, step in enumerate(stage.steps)}
    steps = [
        known.deep if stage.is_fed(known.id) else (known.own, [places[p] for p in known.parents])
        for known in map(outline.__getitem__, stage.steps)
        if routed or known.id != stage.root
    ]
    return digest(steps, routed, partition, inputs)


def fold_key(outline: Outline, stage: Stage) -> str:
    """Returns the fingerprint of all but a task's routing, whatever it reads."""
    return task_key(outline, stage, 0, [], routed=False)


def is_repeatable(outline: Outline, stage: Stage) -> bool:
    """Whether its blocks hold all its records, and running it again would give only the same."""
    return bool(outline[stage.root].deep) and stage.is_whole


def lines_folded(outline: Outline, root: int) -> list[OutlineStep] | None:
    """Returns the element-wise steps of a stage that only reads, shapes and folds lines."""
    route = outline[root]
    if not (route.deep and isinstance(route.operator, Route)):
        return None
    fold = outline[route.parents[0]]
    if not isinstance(fold.operator, Combine) or fold.facts.keeps_state:
        return None
    text, run = outline.run_ending_at(fold.parents[0])
    plain = isinstance(text.operator, Text) and text.operator.unicode
    return run if plain and not any(step.facts.mutates for step in run) else None


def splits_of(stage: Stage, partition: int) -> list[Split]:
    operators = ((stage.steps[step].operator, part) for step, part in stage.nodes(partition))
    return [operator.splits[part] for operator, part in operators if isinstance(operator, Text)]


def stages_before(stage: Stage, known: Container[int] = ()) -> Iterator[Stage]:
    """Yields the stages that feed this one, back to the `known` ones, which it leaves out."""
    seen, pending = set(), list(stage.feeds.values())
    while pending:
        if (feed := pending.pop()).id not in seen and feed.id not in known:
            seen.add(feed.id)
            pending += feed.feeds.values()
            yield feed
