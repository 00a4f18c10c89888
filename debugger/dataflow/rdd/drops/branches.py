"""Finds records that were dropped inside a function: by an early return, a `continue` or a None."""

from collections import defaultdict

from .....analyzer.closures import Adapter
from .....analyzer.search.ddmin import Search
from .....analyzer.search.records import Records
from .....analyzer.steps import Each, Opaque
from .....rewriter import code
from .....rewriter.edits.edit import Edit
from .....rewriter.sites import BRANCHES, Site
from ...drops import Drop
from .conditions import deciding, near_misses, truth
from .reasons import StepExaminer
from .recovering import Recoverer
from .relaxed import RelaxedReplay, Start

LINES = 400  # of each source
MOST_BRANCHES = 24


def forced_branch(examiner: StepExaminer) -> Drop | None:
    """Finds a branch that, taken the other way, lets a record make a wanted output."""
    job = examiner.job
    inputs = _candidates(job)
    if not inputs or _replay(job, inputs).reached(job.wanted):
        return None
    ran = examiner.probe_inputs(inputs, job.root).ran
    for site in [each for each in ran if each.kind in BRANCHES][:MOST_BRANCHES]:
        if source := code.of_site(examiner.program, site):
            forcing = source.replaced("boolean", str(site.kind != "taken"), swappable=True)
            if drop := _tried(examiner, inputs, site, forcing):
                return drop
    return None


def _candidates(job: Recoverer) -> Records:
    """A partition's first line goes along where a function may take it for a header."""
    pool = job.mentions or job.whole(*job.sources)
    lines = Records.of(*(ref for step in pool.steps for ref in pool.at(step).sample(LINES)))
    if any(step.operator == Opaque() for step in job.steps):
        lines |= Records({node: [0] for node in lines.positions})
    return lines


def _replay(job: Recoverer, inputs: Records, adapt: Adapter | None = None) -> RelaxedReplay:
    start: Start = defaultdict(list)
    for ref, value in job.values(inputs).items():
        start[ref[:2]].append(value)
    return job.replay(start, adapt=adapt)


def _tried(examiner: StepExaminer, inputs: Records, branch: Site, forcing: Edit) -> Drop | None:
    program, job = examiner.program, examiner.job

    def forced(chosen: Records) -> RelaxedReplay:
        with program.edited(forcing) as variant:
            return _replay(job, chosen, variant.adapt)

    search = Search(lambda chosen: bool(forced(chosen).reached(job.wanted)), job.budget)
    if not search.fails(inputs):
        return None
    search.minimise()
    fewest = search.best
    assert fewest
    plain, changed = _replay(job, fewest), forced(fewest)
    functions = (each for each in job.steps if isinstance(each.operator, Each | Opaque))
    step = next((s for s in functions if len(plain.at(s.id)) < len(changed.at(s.id))), None)
    if step is None:
        return None  # the record was not dropped, but would have become another
    spectrum = examiner.probe_inputs(fewest, step.id)
    up_to = spectrum.ran[: spectrum.ran.index(branch) + 1] if branch in spectrum.ran else []
    spectrum.samples = {each: spectrum.samples[each] for each in up_to}
    site = deciding(program, spectrum) or branch
    last = fewest.slice(len(fewest) - 1, len(fewest))
    drop = examiner.drop(step.call, last if step.operator == Opaque() else fewest)
    role = f"the condition was {truth(branch)}"
    drop.operations = [program.operation(site, 1.0, spectrum.values(site)[-1:], role)]
    for pair in near_misses(program, spectrum, site):
        drop.note_near_miss(*pair)
    drop.change = f"`{branch.code}` taken as {truth(branch, is_forced=True)}"
    drop.sites = list(dict.fromkeys([site, *reversed(up_to)]))
    for replay in changed, forced(inputs):  # the first output is to be that of the listed inputs
        for match in replay.reached(job.wanted).values():
            drop.outputs.setdefault(match.number, match.output)
    return drop
