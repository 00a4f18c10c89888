"""Calls one probed function on one record, for the values of all its operations."""

from collections.abc import Callable, Iterable, Sequence
from types import CodeType, FunctionType
from typing import Any

from ...analyzer.evidence.evaluations import Evaluation, function_name
from ...analyzer.evidence.paths import snapshot
from ...analyzer.logical.nodes import LogicalPlan
from ...analyzer.values import users_code
from ..variants import Variant
from .evaluating import Evaluator
from .probe import Listener


class CallTracer:
    def __init__(self, probed: Callable[[Listener], Variant]) -> None:
        self._evaluator = Evaluator()
        self._variant, self._depth = probed(self._evaluator), 0
        self._thawed: list[tuple[FunctionType, CodeType]] = []

    @property
    def steps(self) -> int:
        return self._evaluator.steps

    def __enter__(self) -> None:
        self._depth += 1
        if self._depth == 1:
            self._variant.__enter__()
            for function, code in self._thawed:
                if function.__code__ is code:  # a method loses its probes when the block ends
                    self._variant.adapt(function)

    def __exit__(self, *_: object) -> None:
        self._depth -= 1
        if not self._depth:
            self._variant.__exit__()

    def adapt(self, function: FunctionType) -> None:
        self._thawed.append((function, function.__code__))
        self._variant.adapt(function)

    def call(
        self, function: Callable[..., Any], arguments: Sequence[Evaluation], at: LogicalPlan
    ) -> Evaluation:
        with self._evaluator.recording(arguments, at), users_code():
            value = function(*(each.held for each in arguments))
        return self._result(function, arguments, at, value)

    def items(
        self, function: Callable[..., Any], arguments: Sequence[Evaluation], at: LogicalPlan
    ) -> Evaluation:
        evaluator, found = self._evaluator, list[tuple[Any, Any, Evaluation | None]]()
        with evaluator.recording(arguments, at):
            with users_code():
                value: Iterable[Any] = function(*(each.held for each in arguments))
            result = self._result(function, arguments, at, value)
            with users_code():
                found += ((each, snapshot(each), evaluator.take_yielded()) for each in value)
        parts: dict[Any, Evaluation] = {}
        is_indexed = isinstance(result.value, list | tuple)
        for turn, (held, item, yielded) in enumerate(found):
            if is_indexed:
                parts[turn] = Evaluation(held, item, origin=(result, (turn,)))
            elif yielded and yielded.held is held:
                parts[turn] = yielded
            else:
                source = yielded or result
                text = f"an item of {source.name or source.text}"
                parts[turn] = Evaluation(held, item, source.at, text, [source], "item")
                parts[turn].conditions = source.conditions
        items = [item for _, item, _ in found]
        made = Evaluation(items, items, operands=list(parts.values()), parts=parts)
        made.tested = evaluator.decisions()
        made.conditions = () if found else made.tested
        return made

    def _result(
        self, function: object, arguments: Sequence[Evaluation], at: LogicalPlan, value: object
    ) -> Evaluation:
        """A function without probes, or one that took too many steps, is one operation."""
        if result := self._evaluator.result(value):
            return result
        text = f"{function_name(function)}({', '.join(each.name or '...' for each in arguments)})"
        made = Evaluation(value, snapshot(value), at, text, arguments)
        made.kind = "construction" if isinstance(function, type) else "operation"
        return made
