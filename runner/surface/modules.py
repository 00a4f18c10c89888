"""The modules that scripts import, and where each of their names comes from."""

import contextlib
import importlib
import importlib.abc
import importlib.machinery
import sys
import threading
from collections.abc import Iterator
from types import ModuleType
from typing import Any, NoReturn

from .lacking import Placeholder, refuse

PACKAGES = ("pyspark", "py4j", "findspark")
REFUSED = ("pyspark.ml", "pyspark.mllib", "pyspark.pandas", "pyspark.streaming")

_HOMES = {
    "..stages.hashing": "portable_hash",
    ".context.conf": "SparkConf",
    ".context.context": "SparkContext",
    ".context.session": "SparkSession SQLContext",
    ".rdd.rdd": "RDD",
    ".rdd.recipe": "Partitioner",
    ".shipped.errors": "Py4JError Py4JJavaError AnalysisException PySparkException "
    "PySparkAttributeError PySparkKeyError PySparkRuntimeError PySparkTypeError PySparkValueError",
    ".shipped.levels": "StorageLevel",
    ".shipped.rows": "ResultIterable Row",
    ".shipped.statistics": "BoundedFloat StatCounter",
    ".shipped.tasks": "SparkFiles TaskContext",
    ".shipped.variables": "Accumulator AccumulatorParam AddingAccumulatorParam Broadcast",
}
_HOME_OF = {name: home for home, names in _HOMES.items() for name in names.split()}

# What `import *` brings. The SQL functions hide Python's own, as they do on Spark.
_STARRED = {
    "pyspark": "Accumulator AccumulatorParam Broadcast RDD SparkConf SparkContext SparkFiles "
    "StorageLevel TaskContext InheritableThread",
    "pyspark.sql": "Column DataFrame Row SQLContext SparkSession Window",
    "pyspark.sql.types": "ArrayType BooleanType DateType DoubleType FloatType IntegerType LongType "
    "MapType Row StringType StructField StructType TimestampType",
    "pyspark.sql.functions": "abs ascii bin filter hash hex max min pow round slice sum "
    "avg col count desc explode lit split udf when",
}


def _ignored(*_: Any, **__: Any) -> None:
    """Does nothing: finding Spark and choosing a serializer mean nothing to the embedded engine."""


_OTHERS: dict[str, Any] = {
    "InheritableThread": threading.Thread,
    **dict.fromkeys(("CPickleSerializer", "MarshalSerializer", "PickleSerializer"), _ignored),
}


class Served(ModuleType):
    """A module of our pyspark. Each offers every name, and a script asks the right one."""

    def __getattr__(self, name: str) -> Any:
        if name == "__all__":
            return _STARRED.get(self.__name__, " ".join(_HOME_OF)).split()
        if name == "__version__":
            return self.SparkContext.version
        if name == "_create_row":  # by which a real Row was pickled
            return importlib.import_module(".shipped.rows", __package__).make_row
        if name.startswith("_"):
            raise AttributeError(name)
        if self.__name__ == "findspark":
            return _ignored
        if name in _HOME_OF:
            return getattr(importlib.import_module(_HOME_OF[name], __package__), name)
        path = f"{self.__name__}.{name}"
        if path in _STARRED or (self.__name__ in PACKAGES and name.islower()):
            return importlib.import_module(path)
        if name.endswith(("Error", "Exception")):  # never raised here, but fit for an `except`
            return type(name, (Exception,), {})
        return _OTHERS.get(name) or Placeholder(path)

    def __call__(self, *_: Any, **__: Any) -> NoReturn:
        refuse(self.__name__)  # it was a function's name, and not a module's


class Finder(importlib.abc.MetaPathFinder, importlib.abc.Loader):
    def find_spec(self, fullname: str, *_: Any) -> importlib.machinery.ModuleSpec | None:
        if not is_served(fullname):
            return None
        if fullname in REFUSED:
            refuse(fullname)
        return importlib.machinery.ModuleSpec(fullname, self, is_package=True)

    def create_module(self, spec: importlib.machinery.ModuleSpec) -> ModuleType:
        return Served(spec.name)

    def exec_module(self, module: ModuleType) -> None:
        """Does nothing: names are found when asked for, so that workers load only what they use."""


def is_served(module: str) -> bool:
    return module.partition(".")[0] in PACKAGES


@contextlib.contextmanager
def ignoring_findspark() -> Iterator[None]:
    """Makes `findspark` do nothing, since the script's path to Spark may be another machine's."""
    sys.modules["findspark"] = Served("findspark")
    try:
        yield
    finally:
        sys.modules.pop("findspark", None)
