"""Lifts a recording into the typed plan. All that it asks of Spark is each frame's schema."""

import dataclasses
import functools
from collections.abc import Callable
from types import SimpleNamespace

from pyspark.sql.types import StructType

from ...analyzer.logical.frames import lift_frame
from ...analyzer.logical.invocations import Invocation
from ...analyzer.logical.nodes import LogicalPlan
from ...analyzer.logical.rdd import lift_steps
from ...analyzer.logical.types import DataType
from ...analyzer.plan import Plan
from .freezing import thaw
from .table_names import qualified
from .terms import Recording, Term, view_key


class _Plans(dict[int, LogicalPlan]):
    """The plans by step. A Column may be of a frame that is no input, and so is not yet lifted."""

    def __init__(self, lift: Callable[[int], LogicalPlan]) -> None:
        self._lift = lift

    def __missing__(self, step: int) -> LogicalPlan:
        return self._lift(step)


class Lifter:
    def __init__(
        self, steps: Plan, recording: Recording, schema_of: Callable[[int], StructType]
    ) -> None:
        self._steps, self._recording, self._schema_of = steps, recording, schema_of
        self._terms = {step: term for term, step in recording.steps.items()}
        self._invocation = functools.cache(lambda term: self._made(recording.terms[term]))
        self._plans = _Plans(self.plan)

    def plan(self, step: int) -> LogicalPlan:
        """Returns the typed plan of a step, through any conversions between RDDs and frames."""
        recording, plans = self._recording, self._plans
        for each in (each for each in self._steps.upto(step) if each.id not in plans):
            if (term := self._terms.get(each.id)) is not None:
                origin = recording.origins.get(term)
                rdd = plans[origin.rdd] if origin and origin.rdd is not None else None
                plans[each.id] = lift_frame(self._invocation(term), plans, rdd)
                continue
            if each.id in recording.handed:
                plans[each.id] = self.plan(recording.steps[recording.handed[each.id]])
            lift_steps([each], plans)
        return plans[step]

    def _made(self, term: Term) -> Invocation:
        made = Invocation(term.id, term.kind, term.call, term.owner, term.span)
        if (step := self._recording.steps.get(term.id)) is not None:
            columns = DataType.from_json(self._schema_of(term.id).jsonValue()).fields
            made = dataclasses.replace(
                made, call=self._steps[step].call, step=step, columns=columns
            )
        if not term.arguments or term.id in self._recording.origins:  # whose data may be large
            return made
        if term.kind == "frame":  # from the start on, since a long chain would overflow a recursion
            for each in self._recording.upto(term.id):
                if each.kind == "column":
                    self._invocation(each.id)
        uses = {each: self._invocation(each) for each in term.uses}
        arguments, keywords = thaw(term.arguments, uses.get)
        if term.kind == "udf":
            keywords, arguments = {"evalType": arguments[3]}, arguments[2:3]
        if term.method == "drop" and _is_of_na(term):
            made = dataclasses.replace(made, call=dataclasses.replace(made.call, method="dropna"))
        needs = map(self._invocation, term.needs)
        return dataclasses.replace(
            made,
            owner="" if term.kind == "naming" else term.owner,
            arguments=arguments,
            keywords=keywords,
            uses=tuple(uses.values()),
            views={name: each for each in needs if (name := self._view_name(each))},
        )

    def _view_name(self, naming: Invocation) -> str:
        """Returns the name of the view that the call makes, or "" if it makes a function."""
        kind, _, name = self._recording.terms[naming.id].owner.partition(" ")
        if naming.method.endswith("TempView"):
            return ".".join(qualified(naming.argument(0))) or view_key(naming.argument(0))
        return view_key(name) if kind == "view" else ""


def _is_of_na(term: Term) -> bool:
    """Whether its receiver is `frame.na`, which otherwise thaws as the frame itself."""
    assert term.arguments
    return thaw(term.arguments, lambda _: SimpleNamespace(na=True))[0][0] is True
