"""Extracts the cause from the long message that Spark raises when a task fails."""

import re

from pyspark.errors import AnalysisException, PySparkException

from ..engines.spark.java_errors import Py4JJavaError, is_from_java, sql_fragment
from .classes import is_a
from .terms import QueryError

# What Spark raises. Any other Py4JError, such as for a method that it lacks, is an error of ours.
SparkError = (PySparkException, Py4JJavaError)

_PYTHON_FRAME = re.compile(r'^\s*File "(.+)", line (\d+), in (.+)$', re.M)
_PYTHON_ERROR = re.compile(r"^(?:\w+\.)*(\w+)(?:: ?(.*))?$", re.M)
_CONDITION = re.compile(r"\[([A-Z][A-Z_]+)(?:\.[A-Z_.]+)?\] (.*)")
_JAVA_ERROR = re.compile(r"(?:\w+\.)+(\w+(?:Exception|Error)): (.*)")
_UNRESOLVED = re.compile(
    r"\[(?:UNRESOLVED_(?:COLUMN|USING_COLUMN)|ATTRIBUTE_NOT_SUPPORTED)[\w.]*\] "
    r"[^`]*`((?!_)(?:`\.`|[^`])+)`"
)
_WRAPPERS = ("TASK_WRITE_FAILED", "FAILED_READ_FILE", "PYTHON_EXCEPTION", "FAILED_EXECUTE_UDF")
_ADVICE = re.compile(r"(?<=\.) (?:Use|Correct|If necessary|To |You can).*| ?SQLSTATE.*")


def query_error_of(error: BaseException) -> QueryError | None:
    """Returns why a query failed, or None if no row is to blame, as for an unknown column."""
    is_sparks = is_from_java(error) or is_a(error, "SparkConnectGrpcException")
    if isinstance(error, AnalysisException) or not is_sparks:
        return None
    text = str(error)
    if frames := list(_PYTHON_FRAME.finditer(text.partition("\n\tat ")[0])):
        raised = _PYTHON_ERROR.search(text, frames[-1].end())
        name, message = (raised[1], raised[2] or "") if raised else ("PythonException", "")
        return QueryError(name, message, tuple((f[1], int(f[2]), f[3]) for f in frames))
    conditions = _CONDITION.findall(text)
    causes = [each for each in conditions if each[0] not in _WRAPPERS] or conditions
    if not causes and "Job aborted" not in text and isinstance(error, Py4JJavaError):
        return None
    name, message = (causes or _JAVA_ERROR.findall(text)[-1:] or [(type(error).__name__, text)])[0]
    return QueryError(name, _ADVICE.sub("", message.splitlines()[0]), (), _fragment(error))


def unresolved_column(error: BaseException) -> str:
    """Returns the name that Spark found no column for, without its qualifier, if it says so."""
    found = _UNRESOLVED.match(str(error))
    return re.split(r"`\.`", found[1])[-1] if found else ""


def _fragment(error: BaseException) -> str:
    if is_from_java(error):
        return sql_fragment(error)
    contexts = getattr(error, "_contexts", None) or ()
    return next((each.fragment() for each in contexts if is_a(each, "SQLQueryContext")), "")
