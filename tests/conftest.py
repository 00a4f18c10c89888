import os
import signal
import sys

import pytest

pytest.register_assert_rewrite("support")

from support.installation import JAVA_OPTIONS, spark_home  # noqa: E402
from support.spark import engine, on_spark  # noqa: E402, F401 - fixtures

from bigdebug.analyzer.secrets.masker import masker  # noqa: E402


@pytest.fixture(scope="session", autouse=True)
def _own_surroundings(tmp_path_factory):
    """Tests leave the user's signing key alone, and Spark stays on loopback."""
    os.environ["XDG_STATE_HOME"] = str(tmp_path_factory.mktemp("state"))
    os.environ["SPARK_LOCAL_IP"] = "127.0.0.1"
    os.environ["PYSPARK_PYTHON"] = sys.executable
    os.environ["SPARK_HOME"] = spark_home(tmp_path_factory.mktemp("spark"))
    os.environ["SPARK_SUBMIT_OPTS"] = JAVA_OPTIONS
    # A shell ignores Ctrl-C in what it starts in the background, and our children would too.
    signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture
def in_tmp_path(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture(autouse=True)
def _no_earlier_secrets():
    """A process masks the secrets of every job that it has run."""
    yield
    masker.clear()
