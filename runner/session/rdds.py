"""Records the RDD calls of an open session, and makes them again on the embedded engine."""

import ast
import functools
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from types import FunctionType
from typing import Any, NamedTuple

from ...analyzer.closures import Closure
from ...analyzer.errors import Refusal
from ..dataframe.classes import is_a
from ..dataframe.freezing import freeze, thaw
from ..patches import Patches
from ..surface.calls import positions_of, user_frame, where_named
from .crashes import note_crash
from .texts import Text, text_of, texts_behind

MOST_RECORDS = 1_000_000  # of an RDD that counts as a source, and so is brought to the driver

_MADE = "_bigdebug_call"  # of an RDD
_SOURCES = ("parallelize", "textFile", "wholeTextFiles", "range", "union", "emptyRDD")


class Place(NamedTuple):
    file: str
    expression: tuple[Any, ...]  # its first and last lines and columns
    name: tuple[int, int]  # where the method's name stands


@dataclass(frozen=True, eq=False)
class RddCall:
    """It holds an earlier RDD by its call, so that Spark can let go of one that was dropped."""

    method: str
    arguments: tuple[Any, ...]  # the first is the RDD or the context
    keywords: dict[str, Any]
    place: Place
    text: Text | None


@dataclass
class RddHistory:
    """How one RDD was made. It pickles, and names nothing of the session's Spark."""

    calls: list[tuple[str, Closure, Place]] = field(default_factory=list)
    texts: dict[str, Text] = field(default_factory=dict)  # by file
    unrecorded: int = 0  # RDDs that came from unseen calls
    cores: int = 1  # which decide the number of partitions where a call does not


def hook_rdds(patches: Patches) -> None:
    import pyspark

    public = (e for e, member in vars(pyspark.RDD).items() if isinstance(member, FunctionType))
    for name in [each for each in public if each == "__add__" or not each.startswith("_")]:
        if name != "toDF":  # which each session replaces
            patches.wrap(pyspark.RDD, name, _record, name)
    for name in _SOURCES:
        patches.wrap(pyspark.SparkContext, name, _record, name)


def _record(method: str, real: Callable[..., Any], /, *arguments: Any, **keywords: Any) -> Any:
    from ..dataframe.recorder import is_recording, unrecorded

    __tracebackhide__ = True
    if not is_recording():
        return real(*arguments, **keywords)
    if method == "parallelize" and arguments[1:] and isinstance(arguments[1], Iterator):
        arguments = arguments[0], list(arguments[1]), *arguments[2:]  # as PySpark is about to
    frame = user_frame()
    text = text_of(frame.f_code)
    file = text.file if text else frame.f_code.co_filename
    place = Place(file, positions_of(frame), where_named(frame, method))
    held = functools.partial(_held, method)
    call = RddCall(
        method, tuple(map(held, arguments)), {k: held(v) for k, v in keywords.items()}, place, text
    )
    try:
        with unrecorded():
            result = real(*arguments, **keywords)
    except Exception as error:
        note_crash(error, call)
        raise
    if is_a(result, "RDD") and result is not arguments[0]:
        vars(result)[_MADE] = call
    return result


def _held(method: str, value: Any) -> Any:
    if type(value) is list:  # Spark has its own copy by now, which later changes must not reach
        return [_held(method, each) for each in value] if method == "union" else value.copy()
    return vars(value).get(_MADE, value) if is_a(value, "RDD") else value


def _is_rdd(value: Any) -> bool:
    return isinstance(value, RddCall) or is_a(value, "RDD")


def history_of(last: RddCall) -> RddHistory:
    """Returns the calls up to that one. An RDD of no recorded call is read as a source."""
    history, numbers = RddHistory(), dict[int, int]()

    def given(call: RddCall) -> list[Any]:
        values = [*call.arguments, *call.keywords.values()]
        lists = (e if call.method == "union" and isinstance(e, list) else [e] for e in values)
        return [each for some in lists for each in some]

    def number_of(value: Any) -> int | None:
        if is_a(value, "SparkContext"):
            history.cores = value.defaultParallelism
            return -1
        return numbers[id(made_by(value))] if _is_rdd(value) else None

    @functools.cache
    def made_by(rdd: Any) -> RddCall:
        history.unrecorded += not isinstance(rdd, RddCall)
        return rdd if isinstance(rdd, RddCall) else _as_source(rdd, last.place)

    pending = [last]
    while pending:
        call = pending[-1]
        earlier = (made_by(each) for each in given(call) if _is_rdd(each))
        if fresh := [each for each in earlier if id(each) not in numbers]:
            pending += fresh
        elif id(pending.pop()) not in numbers:
            numbers[id(call)] = len(history.calls)
            frozen = freeze((call.arguments, call.keywords), number_of)[0]
            history.calls.append((call.method, frozen, call.place))
            texts = *texts_behind(given(call)), *filter(None, [call.text])
            history.texts |= {each.file: each for each in texts}
    return history


def collecting(rdd: Any) -> RddCall:
    """Returns a call of `collect` that the user did not make, where the RDD was made."""
    frame = user_frame()
    here = Place(frame.f_code.co_filename, positions_of(frame), where_named(frame, ""))
    made = vars(rdd).get(_MADE)
    return RddCall(
        "collect", (made or rdd,), {}, *((made.place, made.text) if made else (here, None))
    )


def _as_source(rdd: Any, place: Place) -> RddCall:
    if len(records := rdd.take(MOST_RECORDS + 1)) > MOST_RECORDS:
        raise Refusal(
            f"An RDD that was made before recording began has over {MOST_RECORDS:,} records. "
            "Run the code that makes it again, now that calls are recorded."
        )
    return RddCall("parallelize", (rdd.context, records, rdd.getNumPartitions()), {}, place, None)


def replay(history: RddHistory) -> None:
    """Makes the calls on the `pyspark` that is being served, each as if from its own place."""
    import pyspark

    made: list[Any] = [pyspark.SparkContext(f"local[{history.cores}]")]
    for method, frozen, place in history.calls:
        (receiver, *rest), keywords = thaw(frozen, lambda number: made[number + 1])
        names = {"receiver": receiver, "rest": rest, "keywords": keywords}
        made.append(eval(_call_at(method, place), {"__name__": "__main__"} | names))


def _call_at(method: str, place: Place) -> Any:
    tree = ast.parse(f"receiver.{method}(*rest, **keywords)", mode="eval")
    line, end_line, column, end_column = (each or 0 for each in place.expression)
    for node in ast.walk(tree):
        ends = end_line, end_column
        if isinstance(node, ast.Attribute):
            ends = max((line, column), (place.name[0], place.name[1] + len(method)))
        if isinstance(node, ast.expr | ast.keyword):
            node.lineno, node.col_offset = line, column
            node.end_lineno, node.end_col_offset = ends
    return compile(tree, place.file, "eval")
