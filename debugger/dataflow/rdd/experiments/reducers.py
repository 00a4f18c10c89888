"""Folds real values of one key as if they had fallen into partitions in different ways."""

import ast
import functools
import itertools
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

from .....analyzer.captures import functions_in
from .....analyzer.detectors.observations import LAWS, Law, Reducer, Regrouping
from .....analyzer.expressions import body_of
from .....analyzer.search.records import Ref
from .....analyzer.steps import Combine, Each, Opaque, Step
from .....analyzer.values import canonical, copied, differences
from .....rewriter import code
from .....runner.stages.scope import TRAPPED
from .....runner.surface.shipped import partitions
from .pipeline import pipe, thawed
from .sampling import Sampler

KEYS = 40
SIZES = (2, 3, 4, 8)  # of the groups of values that are tried, smallest first
_BY_KEY = ("reduceByKey", "reduceByKeyLocally", "foldByKey", "aggregateByKey", "combineByKey")
_WHOLE = ("reduce", "treeReduce", "fold", "aggregate", "treeAggregate")
_FOLDING = {**dict.fromkeys(_BY_KEY, Combine()), **dict.fromkeys(_WHOLE, Opaque(total=True))}
_WITH_ZERO = ("fold", "foldByKey", "aggregate", "aggregateByKey")
_CHOOSERS = {"max", "min", "sorted", "sort", "nlargest", "nsmallest", "argmax", "argmin"}
_CHOOSING = (ast.Compare, ast.BoolOp, ast.IfExp, ast.If)
_LAWFUL = {"a + b", "b + a", "max(a, b)", "min(a, b)", "(a[0] + b[0], a[1] + b[1])"}


class Fold(NamedTuple):
    merge: Callable[[Any, Any], Any]  # adds a value within a partition
    combine: Callable[[Any, Any], Any]  # adds what two partitions made
    create: Callable[[Any], Any] | None = None
    chooses: bool = False  # it compares values, so that it may meet a tie

    def of(self, values: Sequence[Any]) -> Any:
        first, *rest = map(copied, values)
        return functools.reduce(self.merge, rest, self.create(first) if self.create else first)

    def across(self, arrangement: list[list[Any]]) -> Any:
        return copied(functools.reduce(self.combine, map(self.of, arrangement)))


def reducers(sampler: Sampler) -> Iterator[Reducer]:
    for step in sampler.firsts:
        if step.operator == _FOLDING.get(step.call.method) and not _is_known_lawful(step):
            own = [s for s in sampler.steps if s.call == step.call and s.operator == step.operator]
            is_first = not any(each in own for each in sampler.run.plan.upto(step.id)[:-1])
            if is_first and (fold := _fold(step, own[-1])):
                yield _reducer(sampler, step, own[-1], fold)


def _is_known_lawful(step: Step) -> bool:
    """The commonest reducers need no sample."""
    reducer = step.closure.expressions[-1] if step.closure else None
    return step.call.method == "reduceByKey" and body_of(reducer, "a, b") in _LAWFUL


def _fold(first: Step, last: Step) -> Fold | None:
    if first.call.method in _BY_KEY:
        (create, merge), (unmade, combine) = thawed([first, last])
        return None if unmade else Fold(merge, combine, create)
    (inner,), (outer,) = thawed([first, last])
    merge = inner.args[0]
    if inner.func is partitions.fold:
        return Fold(merge, outer.args[0], lambda value: merge(copied(inner.args[1]), value))
    return Fold(merge, merge)


def _reducer(sampler: Sampler, step: Step, last: Step, fold: Fold) -> Reducer:
    source = functools.partial(code.of_function, sampler.program)
    functions = functions_in((fold.merge, fold.combine))
    names = {name for each in functions for name in each.__code__.co_names}
    nodes = (each.node for found in filter(None, map(source, functions)) for each in found.within())
    chooses = bool(names & _CHOOSERS) or any(isinstance(each, _CHOOSING) for each in nodes)
    fold = fold._replace(chooses=chooses or getattr(fold.merge, "func", fold.merge) in (max, min))
    following = sampler.onward(last) if step.call.method in _BY_KEY else ()
    after = list(itertools.takewhile(lambda each: isinstance(each.operator, Each), following))
    call = code.of_call(sampler.program, step.call)

    def regroupings() -> Iterator[Regrouping]:
        for law, (key, values) in itertools.product(LAWS, _groups(sampler, step)):
            for each in _regrouped(fold, list(values.values()), law) or ():
                yield each._replace(key=key, records=list(values))

    def without_zero(values: list[Any]) -> list[Regrouping] | None:
        if step.call.method not in _WITH_ZERO:
            return None
        one, other = (_regrouped(Fold(fold.merge, fold.combine), values, law) for law in LAWS)
        return None if one is None or other is None else one + other

    return Reducer(
        *sampler.about(step),
        regroupings,
        [e.node for f in filter(None, map(source, fold[1::-1])) for e in code.results(f)],
        [each.node for each in code.arguments(call)] if call else [],
        "round" in names,
        not sampler.sample(step).is_whole,
        lambda key, result: pipe(after, [(key, copied(result))]) if after else [],
        without_zero,
    )


def _groups(sampler: Sampler, step: Step) -> list[tuple[Any, dict[Ref, Any]]]:
    """Returns values of one key: the first ones, and those that differ from each other."""
    by_key: dict[Any, dict[Ref, Any]] = defaultdict(dict)
    for ref, record in sampler.entering(step).items():
        key, value = record if step.call.method in _BY_KEY else (None, record)
        by_key[key][ref] = value
    groups: dict[tuple[object, ...], tuple[Any, dict[Ref, Any]]] = {}
    largest = sorted(by_key, key=lambda key: -len(by_key[key]))[:KEYS]
    for size, key in itertools.product(SIZES, largest):
        forms = {ref: canonical(value) for ref, value in itertools.islice(by_key[key].items(), 64)}
        varied = list({form: ref for ref, form in reversed(forms.items())}.values())
        for refs in sorted(varied)[:size], list(forms)[:size]:
            if len(refs) == size:
                values = {ref: by_key[key][ref] for ref in refs}
                groups.setdefault(tuple(forms[ref] for ref in refs), (key, values))
    return list(groups.values())


def _regrouped(fold: Fold, values: list[Any], law: Law) -> list[Regrouping] | None:
    """Returns the arrangements whose results differ, or None if the reducer raises on one."""
    found = []
    for cut in dict.fromkeys((1, len(values) // 2, len(values) - 1)):
        halves = [values[:cut], values[cut:]]
        ways = ([values], halves) if law == "associative" else (halves, halves[::-1])
        try:
            one, other = map(fold.across, ways)
            # A non-deterministic reducer also differs from itself.
            if any(differences(one, other, 0)) and not any(
                differences(one, fold.across(ways[0]), 0)
            ):
                both = (fold.combine(*map(copied, pair)) for pair in ((one, other), (other, one)))
                is_tie = fold.chooses and len(set(map(canonical, both))) > 1
                found.append(Regrouping(law, None, (), ways, (one, other), is_tie))
        except TRAPPED:  # a crash has a finding of its own
            return None
    return found
