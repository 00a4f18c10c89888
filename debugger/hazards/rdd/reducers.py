"""Reducers whose result depends on how the records fall into partitions."""

import ast
import contextlib
import itertools
from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from typing import Any

from ....analyzer.captures import functions_in
from ....analyzer.display import show
from ....analyzer.expressions import body_of
from ....analyzer.search.records import Ref
from ....analyzer.steps import Combine, Each, Opaque, Step
from ....analyzer.values import canonical, copied
from ....rewriter import code
from ....runner.stages.scope import TRAPPED
from ....runner.surface.shipped import partitions
from ..folds import Breach, Fold, Law, breach
from ..hazard import Hazard
from .flow import flow, thawed
from .survey import Survey

KEYS = 40
SIZES = (2, 3, 4, 8)  # of the groups of values that are tried, smallest first
LAWS: tuple[Law, ...] = ("associative", "commutative")
_BY_KEY = {"reduceByKey", "reduceByKeyLocally", "foldByKey", "aggregateByKey", "combineByKey"}
_WHOLE = {"reduce", "treeReduce", "fold", "aggregate", "treeAggregate"}
_CHOOSERS = {"max", "min", "sorted", "sort", "nlargest", "nsmallest", "argmax", "argmin"}
_LAWFUL = {"a + b", "b + a", "max(a, b)", "min(a, b)", "(a[0] + b[0], a[1] + b[1])"}
_ALIKE = (Combine(), Opaque(total=True))


def unlawful_reducers(survey: Survey) -> Iterator[Hazard]:
    for step in survey.firsts:
        folds = step.call.method in _BY_KEY | _WHOLE and step.operator in _ALIKE
        if folds and not _is_known_lawful(step):
            own = [s for s in survey.steps if s.call == step.call and s.operator == step.operator]
            if not any(each in own for each in survey.run.plan.upto(step.id)[:-1]):
                with contextlib.suppress(*TRAPPED):
                    yield from itertools.islice(_breaches(survey, step, own[-1]), 1)


def _is_known_lawful(step: Step) -> bool:
    """The commonest reducers need no sample."""
    reducer = step.closure.expressions[-1] if step.closure else None
    return step.call.method == "reduceByKey" and body_of(reducer, "a, b") in _LAWFUL


def _breaches(survey: Survey, step: Step, last: Step) -> Iterator[Hazard]:
    if not (fold := _fold(step, last)):
        return
    chooses = _chooses(survey, fold)
    for law, (key, refs) in itertools.product(LAWS, _groups(survey, step)):
        values = [survey.entering(step)[ref] for ref in refs]
        if step.call.method in _BY_KEY:
            values = [value for _, value in values]
        try:
            found = breach(fold, values, law, chooses)
        except TRAPPED:  # a crash has a finding of its own
            continue
        if found and _matters(survey, last, key, found):
            yield _hazard(survey, step, fold, found, key, refs)


def _fold(first: Step, last: Step) -> Fold | None:
    if first.call.method in _BY_KEY:
        (create, merge), (unmade, combine) = thawed([first, last])
        return None if unmade else Fold(merge, combine, create)
    (inner,), (outer,) = thawed([first, last])
    merge = inner.args[0]
    if inner.func is partitions.fold:
        return Fold(merge, outer.args[0], partial(_from_zero, merge, inner.args[1]))
    return Fold(merge, merge)


def _from_zero(merge: Any, zero: Any, value: Any) -> Any:
    return merge(copied(zero), value)


def _groups(survey: Survey, step: Step) -> list[tuple[Any, list[Ref]]]:
    """Values of one key: the first ones, and those that differ from each other."""
    by_key: dict[Any, dict[Ref, Any]] = defaultdict(dict)
    for ref, record in survey.entering(step).items():
        key, value = record if step.call.method in _BY_KEY else (None, record)
        by_key[key][ref] = value
    groups: dict[tuple[object, ...], tuple[Any, list[Ref]]] = {}
    largest = sorted(by_key, key=lambda key: -len(by_key[key]))[:KEYS]
    for size, key in itertools.product(SIZES, largest):
        forms = {ref: canonical(value) for ref, value in itertools.islice(by_key[key].items(), 64)}
        varied = list({form: ref for ref, form in reversed(forms.items())}.values())
        for refs in sorted(varied)[:size], list(forms)[:size]:
            if len(refs) == size:
                groups.setdefault(tuple(forms[ref] for ref in refs), (key, refs))
    return list(groups.values())


def _chooses(survey: Survey, fold: Fold) -> bool:
    for function in functions_in((fold.merge, fold.combine)):
        source = code.of_function(survey.program, function)
        nodes = [each.node for each in source.within()] if source else []
        if any(isinstance(node, ast.Compare | ast.BoolOp | ast.IfExp | ast.If) for node in nodes):
            return True
        if _CHOOSERS & set(function.__code__.co_names):
            return True
    return fold.merge in (max, min) or getattr(fold.merge, "func", None) in (max, min)


def _matters(survey: Survey, last: Step, key: Any, found: Breach) -> bool:
    """Not if the steps that follow make the same of both results, as `keys` does."""
    if last.call.method not in _BY_KEY:
        return True
    after = list(itertools.takewhile(lambda s: isinstance(s.operator, Each), survey.onward(last)))
    one, other = (flow(after, [(key, copied(result))]) for result in found.results)
    return not one or canonical(one) != canonical(other)


def _hazard(
    survey: Survey, step: Step, fold: Fold, found: Breach, key: Any, refs: list[Ref]
) -> Hazard:
    program, call = survey.program, code.of_call(survey.program, step.call)
    given = code.arguments(call) if call else []
    cause, sites = f"the reducer is not {found.law}", []
    if given and _zero_counts(step, fold, found):
        cause, sites = "the zero value is added once for each partition", [given[0].site]
    for function in dict.fromkeys((fold.combine, fold.merge)):
        source = code.of_function(program, function)
        sites += [_part(each, found).site for each in code.results(source)] if source else []
    if not sites and given:
        sites = [given[0 if "educe" in step.call.method else -1].site]
    whose = f" for the key {show(key, 60)}" if step.call.method in _BY_KEY else ""
    one, other = (show(result, 60) for result in found.results)
    note = (
        f"{code.place(program, step.call)} folds each partition's values, shown in brackets, and "
        "then the partitions' results in any order. So its answer changes with the partitioning."
    )
    notes, inputs = [note], survey.sample(step).origins(refs)
    if len(inputs) > len(refs) and not survey.sample(step).is_whole:
        notes.append("These values were computed from part of the input.")
    summary = f"{cause}: the same values give {one} or {other}{whose}"
    return Hazard(
        cause, summary, list(dict.fromkeys(sites)), found.words, notes, inputs, step=step.parents[0]
    )


def _zero_counts(step: Step, fold: Fold, found: Breach) -> bool:
    """Whether the start of the fold is all that is wrong with it."""
    if step.call.method not in ("fold", "foldByKey", "aggregate", "aggregateByKey"):
        return False
    values = list(itertools.chain(*found.arrangements[0]))
    with contextlib.suppress(*TRAPPED):
        plain = Fold(fold.merge, fold.combine)
        return not any(breach(plain, values, law, False) for law in LAWS)
    return False


def _part(result: code.Code, found: Breach) -> code.Code:
    """The item of a tuple that made the difference."""
    for index in found.path:
        node = result.node
        if not (isinstance(node, ast.Tuple | ast.List) and index in range(len(node.elts))):
            break
        result = result.at(node.elts[int(str(index))])
    return result
