"""The errors that come from the JVM."""

import contextlib

from py4j.protocol import Py4JError, Py4JJavaError
from pyspark.errors.exceptions.captured import CapturedException

__all__ = ["Py4JJavaError", "is_from_java", "sql_fragment"]


def is_from_java(error: BaseException) -> bool:
    has_origin = getattr(error, "_origin", None) is not None
    return has_origin or isinstance(error, Py4JJavaError | CapturedException)


def sql_fragment(error: BaseException) -> str:
    """Returns the SQL text that raised, if the error or one of its causes has it."""
    cause = getattr(error, "_origin", None) or getattr(error, "java_exception", None)
    while cause is not None:
        with contextlib.suppress(Py4JError):  # not every exception has one
            for context in cause.getQueryContext():
                if context.getClass().getSimpleName() == "SQLQueryContext":
                    return str(context.fragment())
        cause = cause.getCause()
    return ""
