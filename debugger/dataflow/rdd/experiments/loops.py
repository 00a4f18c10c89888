"""Finds the functions that were made in a loop, and the values of its variable that they read."""

import ast
import functools
from collections import defaultdict
from collections.abc import Iterator
from types import FunctionType

from .....analyzer.captures import functions_in, rebind, variables
from .....analyzer.detectors.observations import Capture, LoopVariable
from .....analyzer.display import show
from .....analyzer.steps import Step
from .....analyzer.values import canonical
from .....rewriter import code
from .....rewriter.code import Code
from .....rewriter.scopes import Comprehension
from .....runner.store.record import Rebinding
from .pipeline import Functions, is_pipelined, pipe, thawed
from .sampling import Sampler, spot

TURNS = 4  # whose values are tried
_COLLECTING = {"append", "add", "insert", "setdefault"}

Use = tuple[Step, Code, str, Capture]  # of a function, and the variable that it reads


def loop_variables(sampler: Sampler) -> Iterator[LoopVariable]:
    found: dict[tuple[object, str], tuple[Step, list[Capture]]] = {}
    for step, function, name, capture in *_rebound(sampler), *_collected(sampler):
        around = function.module.ancestors(function.node)
        loop = next((n for n in around if isinstance(n, ast.For | ast.While | Comprehension)), None)
        found.setdefault((loop, name), (step, []))[1].append(capture)
    for (_, name), (step, captures) in found.items():
        yield LoopVariable(*sampler.about(step), name, captures)


def _rebound(sampler: Sampler) -> Iterator[Use]:
    """Spark pickles a function when it first needs it, and the run noted what had changed."""
    plan, turns = sampler.run.plan, defaultdict(set)
    for step in plan:
        turns[spot(step.call)].add(step.call.id)
    changes: dict[object, dict[int, Rebinding]] = defaultdict(dict)
    for each in sampler.run.record.rebindings:
        call = plan[each.step].call
        # After the last turn a variable may rightly move on, as the centres of k-means do.
        if each.step in sampler.stage_of and call.id != max(turns[spot(call)]):
            changes[spot(call), each.file, each.line, each.variable].setdefault(call.id, each)
    for by_call in changes.values():
        own = [by_call[call] for call in sorted(by_call)]
        step, name = plan[own[0].step], own[0].variable
        if function := code.of_function(sampler.program, _reader(thawed([step]), own[0])):
            values = [each.seen for each in own], [each.given for each in own]
            matters = functools.partial(_any_matters, sampler, own[:TURNS])
            capture = Capture(function.node, _reads(function, name), sampler.place(step), *values)
            yield step, function, name, capture._replace(matters=matters)


def _reader(functions: list[Functions], change: Rebinding) -> FunctionType | None:
    for each in functions_in(tuple(functions)):
        place = each.__code__.co_filename, each.__code__.co_firstlineno
        if place == (change.file, change.line) and change.variable in variables(each):
            return each
    return None


def _any_matters(sampler: Sampler, changes: list[Rebinding]) -> bool:
    return any(_matters(sampler, each) for each in changes)


def _matters(sampler: Sampler, change: Rebinding) -> bool:
    """Returns whether the step would have made other records with the value of its own turn."""
    step, differs = sampler.run.plan[change.step], change.given != change.seen
    try:
        given = ast.literal_eval(change.given)
    except (ValueError, SyntaxError, TypeError):
        return differs or "..." in change.given
    if not is_pipelined(step) or "..." in change.given or not (records := sampler.records(step)):
        return differs
    if reader := _reader(functions := thawed([step]), change):
        rebind(reader, change.variable, given)
    own, actual = pipe([step], records, functions), pipe([step], sampler.records(step))
    return canonical(own) != canonical(actual)


def _collected(sampler: Sampler) -> Iterator[Use]:
    """Yields the functions that a loop put in a list or a table, for steps to use later."""
    functions = (Code(module, f) for module in sampler.program.modules for f in module.functions)
    suspects = {each: names for each in functions if (names := _loop_targets(each))}
    uses: dict[tuple[Code, str], dict[tuple[int, int], tuple[Step, str]]] = defaultdict(dict)
    for step in sampler.steps if suspects else ():
        for index, made in enumerate(functions_in(thawed([step])[0])):
            if function := code.of_function(sampler.program, made):
                for name in suspects.get(function, set()) & variables(made).keys():
                    uses[function, name][step.call.id, index] = (
                        step,
                        show(variables(made)[name], 80),
                    )
    for (function, name), by_use in uses.items():
        (step, *_), seen = zip(*by_use.values(), strict=True)
        capture = Capture(function.node, _reads(function, name), sampler.place(step), seen)
        yield step, function, name, capture


def _loop_targets(function: Code) -> set[str]:
    """Returns the variables of the loop that collects the function, if one does."""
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


def _reads(function: Code, name: str) -> list[ast.AST]:
    """Returns the function if it is a lambda, and its first operation on the variable."""
    users = (e.parent.node for e in function.within() if getattr(e.node, "id", None) == name)
    first = next((each for each in users if each in function.module.operations), function.node)
    return [function.node, first] if isinstance(function.node, ast.Lambda) else [first]
