"""Finds each `or` in a filter's function, and tries the condition that was probably meant."""

import ast
import copy
import functools
from collections.abc import Callable, Iterator
from typing import Any

from .....analyzer.detectors.observations import Alternative, Disjunction, Kept
from .....analyzer.search.records import Records
from .....analyzer.steps import Each, Step
from .....rewriter import code
from .....runner.stages.scope import TRAPPED
from ...experiments import EXAMPLES, MIRRORED
from .sampling import Sampler

_OPERATORS = {ast.Eq: "=", ast.NotEq: "!=", ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">="}
_UNKNOWN = object()

Test = Callable[[Any], Any]


def disjunctions(sampler: Sampler) -> Iterator[Disjunction]:
    for step in (e for e in sampler.firsts if e.operator == Each("filter") and e.closure):
        assert step.closure
        function = step.closure.thaw()[0]
        if not (own := code.of_function(sampler.program, function)) or hasattr(
            function, "__self__"
        ):
            continue
        cells = zip(function.__code__.co_freevars, function.__closure__ or (), strict=True)
        variables = function.__globals__ | {name: cell.cell_contents for name, cell in cells}
        known = {k: v for k, v in variables.items() if k not in function.__code__.co_varnames}
        for node in (each.node for each in own.within()):
            if isinstance(node, ast.BoolOp) and isinstance(node.op, ast.Or):
                found = [a for each in node.values if (a := _alternative(each, known))]
                edit = functools.partial(_edited, function, own.node, node, variables)
                kept = functools.partial(_kept, sampler, step, function, edit)
                yield Disjunction(*sampler.about(step), node, found, kept)


def _constant(node: ast.expr, known: dict[str, Any]) -> Any:
    if isinstance(node, ast.Name):
        return value if isinstance(value := known.get(node.id), str | int | float) else _UNKNOWN
    try:
        return ast.literal_eval(node)
    except (ValueError, TypeError):
        return _UNKNOWN


def _alternative(node: ast.expr, known: dict[str, Any]) -> Alternative | None:
    """A variable by itself is left out, since it may be a flag that turns the filter off."""
    match node:
        case ast.Constant(value):
            return Alternative(None, "", value)
        case ast.UnaryOp(ast.Not(), inner):
            own = _alternative(inner, known)
            return own._replace(operator="!=") if own and own.operator == "=" else None
        case ast.Compare(left, [test], [right]) if name := _OPERATORS.get(type(test)):
            if (value := _constant(right, known)) is not _UNKNOWN:
                return Alternative(ast.dump(left), name, value)
            if (value := _constant(left, known)) is not _UNKNOWN:
                return Alternative(ast.dump(right), MIRRORED[name], value)
    return None


def _edited(
    function: Any,
    definition: ast.Lambda | ast.FunctionDef,
    either: ast.BoolOp,
    variables: dict[str, Any],
    compares_constants: bool,
) -> Test:
    """Returns the function with the condition that was probably meant."""
    copies: dict[int, Any] = {}
    definition = copy.deepcopy(definition, copies)
    meant = copies[id(either)]
    if compares_constants:
        first = next(each for each in meant.values if isinstance(each, ast.Compare))
        meant.values = [
            ast.Compare(first.left, [ast.Eq()], [each]) if isinstance(each, ast.Constant) else each
            for each in meant.values
        ]
    else:
        meant.op = ast.And()
    definition.args.defaults, namespace = [], dict(variables)
    definition.args.kw_defaults = [None] * len(definition.args.kwonlyargs)
    body = [ast.Return(definition.body)] if isinstance(definition, ast.Lambda) else definition.body
    made = ast.parse("from __future__ import annotations\ndef meant(): pass")
    template: Any = made.body[1]
    template.args, template.body = definition.args, list(body)
    exec(ast.unparse(ast.fix_missing_locations(made)), namespace)
    edited = namespace["meant"]
    edited.__defaults__, edited.__kwdefaults__ = function.__defaults__, function.__kwdefaults__
    test: Test = edited
    return test


def _kept(
    sampler: Sampler, step: Step, given: Test, edit: Callable[[bool], Test], compares: bool
) -> Kept:
    run, stage = sampler.run, sampler.stage_of[step.id]
    ask = functools.partial(_compared, given, edit(compares))
    found = run.scan(stage, ask, step.parents[0])
    if sampler.failing:
        entering = sampler.entering(step)
        examples = sampler.sample(step).origins(
            *(ref for ref, record in entering.items() if ask(0, iter([record]))[1])
        )
    else:
        some = Records({node: first for node, (*_, first) in found.items()}).slice(0, EXAMPLES)
        examples = run.tracer.backward(stage, some).inputs.slice(0, EXAMPLES)
    return Kept(sum(e[0] for e in found.values()), sum(e[1] for e in found.values()), examples)


def _compared(
    given: Test, meant: Test, _: int, records: Iterator[Any]
) -> tuple[int, int, list[int]]:
    """Counts the records that the filter keeps, and those of them that it was not meant to."""
    kept, unwanted, first = 0, 0, []
    for position, record in enumerate(records):
        try:
            if given(record):
                kept += 1
                if not meant(record) and (unwanted := unwanted + 1) <= EXAMPLES:
                    first.append(position)
        except TRAPPED:
            continue
    return kept, unwanted, first
