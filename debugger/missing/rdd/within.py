"""Records that were lost inside a function: by an early return, a `continue` or a None."""

from collections import defaultdict
from collections.abc import Iterator

from ....analyzer.display import show
from ....analyzer.search.ddmin import Search
from ....analyzer.search.records import Records
from ....analyzer.steps import Each, Opaque, Step
from ....rewriter import code
from ....rewriter.edits.edit import Edit
from ....rewriter.program import Program
from ....rewriter.sites import BRANCHES, Site
from ..conditions import deciding, near_misses
from ..loss import Loss
from . import probing
from .hunt import Hunt
from .relaxed import Experiment, Start

LINES = 400  # of each source
MOST_BRANCHES = 24


def forced_branch(program: Program, hunt: Hunt) -> Loss | None:
    """A condition that, taken the other way, lets a lost record make the output."""
    inputs = _candidates(hunt)
    if not inputs or hunt.experiment(_start(hunt, inputs)).reached(hunt.goal):
        return None
    ran = probing.of_inputs(program, hunt, inputs, hunt.root).ran
    for site in [each for each in ran if each.kind in BRANCHES][:MOST_BRANCHES]:
        if source := code.of_site(program, site):
            forcing = source.replaced("boolean", str(site.kind != "taken"), swappable=True)
            if loss := _tried(program, hunt, inputs, site, forcing):
                return loss
    return None


def _candidates(hunt: Hunt) -> Records:
    """A partition's first line goes along where a function may take it for a header."""
    pool = hunt.mentions or hunt.whole(*hunt.sources)
    lines = Records.of(*(ref for step in pool.steps for ref in pool.at(step).sample(LINES)))
    if any(step.operator == Opaque() for step in hunt.steps):
        lines |= Records({node: [0] for node in lines.positions})
    return lines


def _start(hunt: Hunt, inputs: Records) -> Start:
    start: Start = defaultdict(list)
    for ref, value in hunt.values(inputs).items():
        start[ref[:2]].append(value)
    return dict(start)


def _tried(program: Program, hunt: Hunt, inputs: Records, site: Site, edit: Edit) -> Loss | None:
    def forced(chosen: Records) -> Experiment:
        with program.edited(edit) as variant:
            return hunt.experiment(_start(hunt, chosen), adapt=variant.adapt)

    search = Search(lambda chosen: bool(forced(chosen).reached(hunt.goal)), hunt.budget)
    if not search.fails(inputs):
        return None
    recovered = set(forced(inputs).reached(hunt.goal).values())
    search.minimise()
    assert search.best
    plain, changed = hunt.experiment(_start(hunt, search.best)), forced(search.best)
    step = next(_shrunk(hunt, plain, changed), None)
    if step is None:
        return None  # the record was not lost, but would have become another
    last = search.best.slice(len(search.best) - 1, len(search.best))
    culprits = last if step.operator == Opaque() else search.best
    spectrum = probing.of_inputs(program, hunt, search.best, step.id)
    up_to = spectrum.ran[: spectrum.ran.index(site) + 1] if site in spectrum.ran else []
    spectrum.samples = {each: spectrum.samples[each] for each in up_to}
    decider = deciding(program, spectrum) or site
    was, output = site.kind == "taken", changed.replay[next(iter(changed.reached(hunt.goal)))]
    where = code.place(program, step.call)
    loss = Loss(
        f"{where} dropped a record that would have made it",
        f"{step.call.method} dropped the records",
        recovered,
        culprits,
        sites=list(dict.fromkeys([decider, *reversed(up_to)])),
        call=step.call.id,
    )
    evidence = f"the condition was {str(was).lower()}"
    loss.operations = [program.operation(decider, 1.0, spectrum.values(decider)[-1:], evidence)]
    loss.operations += [program.operation(s, 0.5) for s in code.method_site(program, step.call)]
    loss.notes = list(near_misses(program, spectrum, decider))
    loss.is_near_miss = bool(loss.notes)
    loss.notes.append(
        f"With `{site.code}` taken as {str(not was).lower()}, a replay gives {show(output, 120)}."
    )
    return loss


def _shrunk(hunt: Hunt, plain: Experiment, changed: Experiment) -> Iterator[Step]:
    for step in hunt.steps:
        drops = isinstance(step.operator, Each | Opaque)
        if drops and len(plain.at(step.id)) < len(changed.at(step.id)):
            yield step
