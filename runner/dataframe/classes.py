"""PySpark's classes, of which classic Spark and Spark Connect each have their own."""

import functools
import importlib
import importlib.util
from typing import Any, TypeVar

Value = TypeVar("Value")

_MODULES = {
    **dict.fromkeys(("DataFrame", "DataFrameNaFunctions", "DataFrameStatFunctions"), "dataframe"),
    **dict.fromkeys(("DataFrameReader", "DataFrameWriter", "DataFrameWriterV2"), "readwriter"),
    **dict.fromkeys(("UserDefinedFunction", "UDFRegistration"), "udf"),
    **dict.fromkeys(("GroupedData", "PandasCogroupedOps"), "group"),
    "Catalog": "catalog",
    "Column": "column",
    "SparkSession": "session",
    "WindowSpec": "window",
}


def class_named(name: str, of_connect: bool) -> type:
    """Returns the class that has the methods, which in PySpark 4 may be a subclass."""
    module = _MODULES[name]
    if of_connect:
        module = f"connect.{module}"
    elif name == "PandasCogroupedOps":
        module = "pandas.group_ops"
    elif _exists("pyspark.sql.classic") and _exists(f"pyspark.sql.classic.{module}"):
        module = f"classic.{module}"
    found: type = getattr(importlib.import_module(f"pyspark.sql.{module}"), name)
    return found


def has_classic() -> bool:
    """Whether the whole of PySpark is installed, and not only `pyspark-client`."""
    return hasattr(importlib.import_module("pyspark"), "SparkContext")


def is_a(value: object, *names: str) -> bool:
    """Whether it is an instance of either of PySpark's classes of such a name."""
    return not _names_of(type(value)).isdisjoint(names)  # type: ignore[arg-type]


def is_connect(value: object) -> bool:
    return is_from(value, "pyspark.sql.connect.")


def is_from(value: object, package: str) -> bool:
    """Whether its class, or one that it inherits from, is of that package."""
    return any(str(each.__module__).startswith(package) for each in type(value).__mro__)


def copied(value: Value, without: str) -> Value:
    """Returns another object for the same frame or column, without that attribute."""
    copy: Any = object.__new__(type(value))
    vars(copy).update({name: each for name, each in vars(value).items() if name != without})
    return copy  # type: ignore[no-any-return]


@functools.lru_cache(maxsize=1024)
def _names_of(kind: type) -> frozenset[str]:
    return frozenset(e.__name__ for e in kind.__mro__ if str(e.__module__).startswith("pyspark."))


def _exists(module: str) -> bool:
    return bool(importlib.util.find_spec(module))
