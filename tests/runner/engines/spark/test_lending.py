import os
from unittest import mock

import pytest

from bigdebug.runner.engines.spark import lending

SETTINGS = {"spark.master": "local[2]", "spark.sql.ansi.enabled": "false"}


@pytest.mark.parametrize(
    ("asked", "directory", "fits"),
    [
        (SETTINGS, ".", True),
        (SETTINGS | {"spark.sql.ansi.enabled": "true"}, ".", False),
        (SETTINGS | {"spark.driver.memory": "2g"}, ".", False),
        ({"spark.master": "local[2]"}, ".", False),
        (SETTINGS, "..", False),
    ],
)
def test_only_a_script_that_would_start_the_same_spark_borrows_it(
    asked, directory, fits, monkeypatch
):
    loan = lending.Loan(1, "secret", 1, os.path.abspath(directory), SETTINGS)
    monkeypatch.setattr(lending, "offered", [loan])
    with mock.patch("pyspark.SparkContext", _gateway=None) as kind:
        assert (lending.borrow(asked) is not None) == fits
    assert kind._ensure_initialized.called == fits
    assert "PYSPARK_GATEWAY_SECRET" not in os.environ
