"""Marks the tests of what only newer versions of PySpark have."""

from importlib.metadata import version

import pytest

IS_SPARK_4 = not version("pyspark").startswith("3.")
needs_spark_4 = pytest.mark.skipif(not IS_SPARK_4, reason="PySpark 3.5 lacks this")
