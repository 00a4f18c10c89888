"""Functions that were made in a loop, and saw a later turn's value of its variable."""

import ast
import contextlib
from collections import defaultdict
from collections.abc import Iterator
from types import FunctionType

from ....analyzer.captures import functions_in, rebind, variables
from ....analyzer.display import show
from ....analyzer.steps import Step
from ....analyzer.values import canonical
from ....rewriter import code
from ....rewriter.code import Code
from ....rewriter.scopes import Comprehension
from ....runner.stages.scope import TRAPPED
from ....runner.store.record import Rebinding
from ..hazard import Hazard
from .flow import Functions, flow, flows, thawed
from .survey import Survey, spot

CAUSE = "functions made in a loop share its variable"
SHOWN = 4
Sharing = tuple[Code, str, Hazard]  # a function, and the variable that it shares
_COLLECTING = {"append", "add", "insert", "setdefault"}


def late_bindings(survey: Survey) -> Iterator[Hazard]:
    """Several functions that share one variable of one loop are one hazard, with one repair."""
    found: dict[tuple[object, str], Hazard] = {}
    for source, name, hazard in *_changed_before_frozen(survey), *_collected(survey):
        around = source.module.ancestors(source.node)
        loop = next((n for n in around if isinstance(n, ast.For | ast.While | Comprehension)), None)
        if (first := found.setdefault((loop, name), hazard)) is not hazard:
            first.sites = list(dict.fromkeys([*first.sites, *hazard.sites]))
            first.edits = [tuple(dict.fromkeys([*first.edits[0], *hazard.edits[0]]))]
    yield from found.values()


def _changed_before_frozen(survey: Survey) -> Iterator[Sharing]:
    """Spark pickles a function when it first needs it, and the run noted what had changed."""
    plan, turns = survey.run.plan, defaultdict(set)
    for step in plan:
        turns[spot(step.call)].add(step.call.id)
    changes: dict[object, dict[int, Rebinding]] = defaultdict(dict)
    for each in survey.run.record.rebindings:
        call = plan[each.step].call
        # After the last turn a variable may rightly move on, as the centres of k-means do.
        if each.step in survey.stage_of and call.id != max(turns[spot(call)]):
            changes[spot(call), each.file, each.line, each.variable].setdefault(call.id, each)
    for by_call in changes.values():
        own = [by_call[call] for call in sorted(by_call)]
        with contextlib.suppress(*TRAPPED):
            if any(_matters(survey, each) for each in own[:SHOWN]):
                step, name = plan[own[0].step], own[0].variable
                source = code.of_function(survey.program, _reader(thawed([step]), own[0]))
                saw = [f"given when {name} was {each.given}, it saw {each.seen}" for each in own]
                summary = f"{CAUSE}: {saw[0]}"
                why = (
                    f"{code.place(survey.program, step.call)} only notes its function. "
                    f"Spark reads `{name}` later, when it needs the RDD."
                )
                yield from [_hazard(survey, source, name, summary, saw, why)] if source else []


def _reader(functions: list[Functions], change: Rebinding) -> FunctionType:
    return next(
        each
        for each in functions_in(tuple(functions))
        if (each.__code__.co_filename, each.__code__.co_firstlineno) == (change.file, change.line)
        if change.variable in variables(each)
    )


def _matters(survey: Survey, change: Rebinding) -> bool:
    """Whether the step would have made other records with the value of its own turn."""
    step = survey.run.plan[change.step]
    try:
        given = ast.literal_eval(change.given)
    except (ValueError, SyntaxError):
        return change.given != change.seen or "..." in change.given
    if not flows(step) or "..." in change.given:
        return change.given != change.seen
    functions = thawed([step])
    rebind(_reader(functions, change), change.variable, given)
    if not (records := survey.records(step)):
        return change.given != change.seen
    return canonical(flow([step], records, functions)) != canonical(
        flow([step], survey.records(step))
    )


def _collected(survey: Survey) -> Iterator[Sharing]:
    """Functions that a loop put in a list or a table, and that were used once it had ended."""
    suspects = {
        function: names
        for module in survey.program.modules
        for function in module.functions
        if (names := _turning(Code(module, function)))
    }
    uses: dict[tuple[Code, str], dict[tuple[int, int], str]] = defaultdict(dict)
    for step in survey.steps if suspects else ():
        for index, function in enumerate(_functions(step)):
            source = code.of_function(survey.program, function)
            for name in suspects.get(source.node, ()) if source else ():
                if source and name in (seen := variables(function)):
                    uses[source, name][step.call.id, index] = show(seen[name], 80)
    for (source, name), seen_by in uses.items():
        if len(seen_by) > 1 and len(values := set(seen_by.values())) == 1:
            saw = f"all {len(seen_by)} saw {name} = {values.pop()}"
            why = f"A function reads `{name}` when it is called, and by then the loop had ended."
            yield _hazard(survey, source, name, f"{CAUSE}: {saw}", [saw], why)


def _functions(step: Step) -> list[FunctionType]:
    return functions_in(thawed([step])[0])


def _turning(function: Code) -> set[str]:
    """The variables of the loop that collects the function, if one does."""
    module, node = function.module, function.node
    around = list(module.ancestors(node))
    loop = next((each for each in around if isinstance(each, ast.For | Comprehension)), None)
    if loop is None or module.scopes[node].function in around[: around.index(loop)]:
        return set()
    named = [node]
    if not isinstance(node, ast.Lambda):
        named = [n for n in ast.walk(loop) if isinstance(n, ast.Name) and n.id == node.name]
    if not any(_is_collected(function.at(each)) for each in named):
        return set()
    targets = [loop.target] if isinstance(loop, ast.For) else [g.target for g in loop.generators]
    return {n.id for target in targets for n in ast.walk(target) if isinstance(n, ast.Name)}


def _is_collected(value: Code) -> bool:
    match value.parent.node:
        case ast.Tuple() | ast.List() | ast.Dict():
            return _is_collected(value.parent)
        case ast.Call(ast.Attribute(attr=method)):
            return method in _COLLECTING
        case ast.Assign([ast.Subscript()]) | ast.AugAssign():
            return True
    return isinstance(value.parent.node, ast.ListComp | ast.DictComp | ast.SetComp)


def _hazard(
    survey: Survey, source: Code, name: str, summary: str, saw: list[str], why: str
) -> Sharing:
    reads = [e for e in source.within() if isinstance(e.node, ast.Name) and e.node.id == name]
    operations = source.module.operations
    reader = next((e.parent for e in reads if e.parent.node in operations), source)
    sites = [source.site, reader.site] if isinstance(source.node, ast.Lambda) else [reader.site]
    edit = survey.program.binding_edit(source.module.function(source.node), name)
    note = f"{why} A default argument, `{name}={name}`, keeps each turn's value."
    sites = list(dict.fromkeys(sites))
    hazard = Hazard(CAUSE, summary, sites, saw[:SHOWN], [note], edits=[(edit,)] if edit else [])
    return source, name, hazard
