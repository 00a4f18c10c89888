"""Every call from Python into the JVM passes here, and is allowed, redirected or blocked."""

import re
import sys
from collections.abc import Sequence
from typing import Any

from ..urls import split_paths
from . import hadoop, harmless
from .callers import callers
from .guard import Guard, raise_if_blocked, thread
from .hadoop import Hadoop
from .patching import Function, Handler

_PACKAGE = __name__.partition(".")[0]

_SAVES = harmless.any_of(r"save saveAs\w+File handleOverwrite setCheckpointDir")
_LOADS = harmless.any_of(
    r"""load load(LabeledPoints|Vectors) (text|object|sequence|hadoop|newAPIHadoop|add)File
    (wholeText|binary)Files binaryRecords"""
)
_UNKNOWN_WRITES = harmless.any_of(
    r"saveAs\w*Dataset pipe writeStream executeCommand copyFromLocalToFs"
)
_FILE_OUTPUT = re.compile(
    r"org\.apache\.(hadoop\.map\w+(\.lib\.output)?|avro|parquet)\.[\w.]*OutputFormat"
)
_REFLECTION = re.compile(r"(?i)java_method|reflect")


def _call_method(guard: Guard, real: Function, member: Any, /, *arguments: Any) -> Any:
    module, method = _caller(), member.name
    if _is_users(module):
        owner = _class_of(member)
        if owner.endswith("FileSystem") and method in hadoop.METHODS and member.container:
            return Hadoop(guard).call(member.container, method, arguments)
        _require_allowed(guard, owner, method)
    elif module.startswith("pyspark") and not thread.is_vetted:
        arguments = _for_pyspark(guard, module, method, arguments)
    try:
        result = real(member, *arguments)
    except Exception as error:
        if (
            module.startswith(("pyspark", _PACKAGE))
            and module != "pyspark.errors.exceptions.captured"
        ):
            _check_tasks(guard)
            raise_if_blocked(error)
        raise
    if module.startswith("pyspark"):
        _check_tasks(guard)
    return result


def _check_tasks(guard: Guard) -> None:
    """Raises, once, what stopped a udf, which may have caught it."""
    if not guard.blocked and not guard.policy.is_replay:
        guard.check()


def _construct(guard: Guard, real: Function, kind: Any, /, *arguments: Any) -> Any:
    if _is_users(_caller()):
        _require_allowed(guard, kind._fqn, "<init>")
    return real(kind, *arguments)


def _caller() -> str:
    frame = sys._getframe(3)  # past the handler and its wrapper
    return str(frame.f_globals.get("__name__"))


def _is_users(module: str) -> bool:
    return module.partition(".")[0] not in (_PACKAGE, "pyspark", "py4j")


def _class_of(member: Any) -> str:
    if member.target_id.startswith("z:"):  # a static method
        return str(member.target_id[2:])
    return str(member.container.getClass().getName())


def _require_allowed(guard: Guard, owner: str, method: str) -> None:
    if not harmless.is_for_jobs(owner, method):
        name = owner.rpartition(".")[2]
        guard.block(
            f"makes a {name} in the JVM"
            if method == "<init>"
            else f"calls {name}.{method} in the JVM"
        )


def _for_pyspark(
    guard: Guard, module: str, method: str, arguments: tuple[Any, ...]
) -> tuple[Any, ...]:
    """Returns the arguments with which PySpark may make the call."""
    texts = [index for index, each in enumerate(arguments) if isinstance(each, str)]
    if _reflects(method, arguments):
        _check_reflection(guard, method, arguments)
    if not harmless.MODULES.fullmatch(module) or _UNKNOWN_WRITES.fullmatch(method):
        is_read = module == "pyspark.sql.readwriter" and _is_a_reader()
        if not is_read and not harmless.is_for_pyspark(module, method):
            guard.block(f"calls Spark's {method}")
    elif method == "sql" and texts:
        from .sql import analyse

        if not (statement := analyse(arguments[texts[0]])).is_harmless:
            guard.block(statement.unknown or "runs SQL that writes")
    elif texts and _SAVES.fullmatch(method):
        if "Hadoop" in method and not _FILE_OUTPUT.fullmatch(arguments[texts[1]]):
            guard.block(f"writes through {arguments[texts[1]]}")
        mode = (
            "create" if method.startswith("save") else "append" if "Dir" in method else "overwrite"
        )
        return _with(arguments, texts[0], Hadoop(guard).must_write(arguments[texts[0]], mode))
    elif texts and _LOADS.fullmatch(method):
        given = split_paths(arguments[texts[0]])
        return _with(arguments, texts[0], ",".join(Hadoop(guard).to_read(given)))
    return arguments


def _is_a_reader() -> bool:
    return next(callers()).f_code.co_qualname.startswith("DataFrameReader")


def _reflects(method: str, arguments: Sequence[Any]) -> bool:
    return any(_REFLECTION.search(each) for each in (method, *_texts(arguments)))


def _check_reflection(guard: Guard, method: str, arguments: Sequence[Any]) -> None:
    from .sql import PURE_CLASSES, REFLECTION, in_expression

    if method in REFLECTION or (method.startswith("call") and _texts(arguments)[0] in REFLECTION):
        if not PURE_CLASSES.search(" ".join(map(str, arguments))):
            guard.block("calls a method in the JVM by reflection")
    elif method != "lit":
        for effect in filter(None, map(in_expression, _texts(arguments))):
            guard.block(effect)


def _texts(arguments: Sequence[Any]) -> list[str]:
    lists = (each if type(each) in (list, tuple) else [each] for each in arguments)
    return [each for some in lists for each in some if isinstance(each, str)]


def _with(arguments: tuple[Any, ...], index: int, value: Any) -> tuple[Any, ...]:
    return (*arguments[:index], value, *arguments[index + 1 :])


HANDLERS: dict[str, Handler] = {
    "py4j.java_gateway:JavaMember.__call__": _call_method,
    "py4j.java_gateway:JavaClass.__call__": _construct,
}
