"""`why`, `why_not` and `audit`, of a DataFrame or an RDD in the user's own session."""

import dataclasses
from collections.abc import Iterator
from typing import Any

from ...analyzer.errors import Refusal, summary
from ...analyzer.oracles.checks import Forbidden, Labelled, Predicate
from ...analyzer.oracles.columns import picks_rows
from ...analyzer.oracles.oracles import Oracles
from ...runner.dataframe.classes import is_a
from ...runner.session.crashes import crashed_in
from ...runner.surface.active import jobs
from ..options import Options
from .findings import SessionFindings, unanswered
from .recording import record

OPTIONS = Options(rerun=False)


def why(
    frame: Any, condition: Any, *, column: str | None = None, budget: float | None = None
) -> SessionFindings:
    """Explains the rows of which the condition is true, taken as wrong.

    The condition is SQL, a Column, Python as for `--wrong`, or a function of a row.
    `column` is the cell that is wrong. After `budget` seconds, you get the best so far.
    """
    if jobs:
        return unanswered()
    wrong = _predicate("why", frame, condition)
    # One that names no row by its key is a rule, and can judge what part of the input gives.
    is_label = picks_rows(wrong, getattr(frame, "columns", ())) or wrong.text.startswith("lambda")
    oracles = Oracles((Labelled(wrong) if is_label else Forbidden.of(wrong),))
    return _ask(frame, oracles, dataclasses.replace(OPTIONS, column=column, budget=budget))


def why_not(frame: Any, condition: Any, *, budget: float | None = None) -> SessionFindings:
    """Explains why there is no row of which the condition is true."""
    if jobs:
        return unanswered()
    oracles = Oracles((), (_predicate("why_not", frame, condition),))
    return _ask(frame, oracles, dataclasses.replace(OPTIONS, budget=budget))


def audit(frame: Any, *, budget: float | None = None) -> SessionFindings:
    """Looks for what is seldom meant, such as a join that multiplies rows, with no oracle."""
    if jobs:
        return unanswered()
    _require_data("audit", frame)
    return _ask(frame, Oracles(), dataclasses.replace(OPTIONS, budget=budget))


def explain_crash(error: BaseException, options: Options = OPTIONS) -> SessionFindings:
    """Names the row behind the error that an action raised."""
    if not (crash := crash_behind(error)):
        raise Refusal(
            f"The last error is of no row: {summary(error)[:200]} "
            "For a wrong value, call bigdebug.why(frame, condition)."
        )
    cause, crashed = crash
    if is_a(crashed, "DataFrame"):
        from .frames import diagnose

        return diagnose(crashed, Oracles(), options, error=cause)
    from .rdds import diagnose_call

    return diagnose_call(crashed, Oracles(), options)


def crash_behind(error: BaseException) -> tuple[BaseException, Any] | None:
    """Returns the error of a task, with the frame or the RDD's call that ran it."""
    from ...runner.dataframe.errors import query_error_of

    of_actions = (each for each in _chain(error) if crashed_in(each) is not None)
    return next(((e, crashed_in(e)) for e in of_actions if query_error_of(e)), None)


def _chain(error: BaseException | None) -> Iterator[BaseException]:
    seen = set()
    while error and id(error) not in seen:
        seen.add(id(error))
        yield error
        error = error.__cause__ or error.__context__


def _require_data(asker: str, frame: Any) -> None:
    record()
    if not is_a(frame, "DataFrame", "RDD") or type(frame).__module__.startswith("pyspark.pandas"):
        raise Refusal(f"{asker} takes a Spark DataFrame or an RDD, not a {type(frame).__name__}.")


def _predicate(asker: str, frame: Any, condition: Any) -> Predicate:
    _require_data(asker, frame)
    if is_a(frame, "RDD"):
        return Predicate.parse(asker, condition)
    from .conditions import predicate_of

    return predicate_of(asker, frame, condition)


def _ask(frame: Any, oracles: Oracles, options: Options) -> SessionFindings:
    if is_a(frame, "RDD"):
        from .rdds import diagnose_rdd

        return diagnose_rdd(frame, oracles, options)
    from .frames import diagnose

    return diagnose(frame, oracles, options)
