import gc
import os
import re
import signal
import sys

import pytest

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # its idle threads spin as NumPy is imported
pytest.register_assert_rewrite("support")

from support import forkserver  # noqa: E402
from support.installation import JAVA_OPTIONS, spark_home  # noqa: E402
from support.spark import engine, on_spark, quick_spark  # noqa: E402, F401 - fixtures

from bigdebug.analyzer.secrets.masker import masker  # noqa: E402


def pytest_collection_modifyitems(items):
    """Puts the files that need a JVM first, so that no worker ends on a long one."""
    on_a_jvm = {item.path for item in items if item.get_closest_marker("spark")}
    items.sort(key=lambda item: item.path not in on_a_jvm)


def pytest_collection_finish():
    """A run reads every module of the user's that is imported, and test modules count as such."""
    for name in [each for each in sys.modules if re.fullmatch(r"tests\..*\btest_\w+", each)]:
        del sys.modules[name]
    gc.freeze()  # collections need not look through the libraries and the collected tests


@pytest.fixture(scope="module", autouse=True)
def _own_module(request):
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(sys.modules, request.module.__name__, request.module)
        yield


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
    with forkserver.running():
        yield


@pytest.fixture
def in_tmp_path(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture(autouse=True)
def _no_earlier_secrets():
    """A process masks the secrets of every job that it has run."""
    yield
    masker.clear()
