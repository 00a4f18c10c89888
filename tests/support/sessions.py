"""An open session of either kind, which is recorded as a notebook's is.

def test_total(spark):  # once on classic Spark, and once over Spark Connect
"""

import contextlib
import os
from unittest.mock import patch

import pytest
from support.spark import SUBMIT_ARGS

import bigdebug
from bigdebug.debugger.session import recording
from bigdebug.runner.engines.spark import lifetime
from corpus.running import stop_spark
from corpus.server import connect_server


@contextlib.contextmanager
def recorded():
    """Other tests of this process run scripts, whose calls a session's recorder must not take."""
    bigdebug.record()
    try:
        yield
    finally:
        recording._patches.close()
        recording._recorder.cache_clear()
        recording._hook_connect.cache_clear()


@contextlib.contextmanager
def classic(folder):
    from pyspark.sql import SparkSession

    stop_spark()
    lifetime.release()
    environment = patch.dict(os.environ, PYSPARK_SUBMIT_ARGS=SUBMIT_ARGS)
    with environment, contextlib.chdir(folder), lifetime.jvm_options():
        session = SparkSession.builder.master("local[2]").getOrCreate()
    with session:
        yield session


@contextlib.contextmanager
def remote(folder):
    from pyspark.sql import SparkSession

    with (
        connect_server(folder) as url,
        patch.dict(os.environ),
        SparkSession.builder.remote(url).create() as session,
    ):
        yield session


@pytest.fixture(scope="module", params=[classic, remote])
def spark(request, tmp_path_factory):
    with request.param(tmp_path_factory.getbasetemp()) as session, recorded():
        yield session
