"""The hooks. Every pytest run loads this file, so it imports the rest only when a test needs it.

It must load beside any pytest and pluggy: hence old-style hook wrappers, no stash, and
annotations that are never evaluated.
"""

from __future__ import annotations

import sys
from collections.abc import Generator, Iterator
from types import ModuleType
from typing import TYPE_CHECKING, Any

import pytest

if TYPE_CHECKING:
    from pluggy import Result

    from .frames import FrameTest
    from .harness import Harness

HEADING = "bigdebug"
DIAGNOSES = 5


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.getgroup("bigdebug").addoption(
        "--bigdebug-diagnoses",
        metavar="N",
        type=int,
        default=DIAGNOSES,
        help=f"diagnose the first N failing tests of Spark jobs (default: {DIAGNOSES})",
    )


def pytest_configure(config: pytest.Config) -> None:
    plugins = config.pluginmanager
    # A conftest or a test module overrides a plugin's fixture, but a plugin loaded earlier cannot.
    if not any(hasattr(plugin, "sc") for plugin in plugins.get_plugins()):
        plugins.register(_ShortName(), "bigdebug-sc")
    plugins.register(_Diagnoses(), "bigdebug-diagnoses")
    plugins.register(_MissingPySpark(), "bigdebug-pyspark")


class _ShortName:
    @pytest.fixture
    def sc(self, bigdebug_sc: Any) -> Any:
        """The same as `bigdebug_sc`."""
        return bigdebug_sc


class _Diagnoses:
    def __init__(self) -> None:
        self.harness: Harness | None = None  # of the test under way
        self.frames: FrameTest | None = None  # the same, if real PySpark has been imported
        self.count, self._can_record = 0, True

    @pytest.fixture
    def bigdebug_sc(
        self, request: pytest.FixtureRequest, tmp_path_factory: pytest.TempPathFactory
    ) -> Iterator[Any]:
        """A SparkContext that needs no Java. If the test fails, its report gets a diagnosis."""
        from .harness import harness

        folder = tmp_path_factory.mktemp("bigdebug")
        with harness(folder, request.config.rootpath, request.module) as self.harness:
            try:
                yield self.harness.context
            finally:
                self.harness = None

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_setup(self, item: pytest.Item) -> None:
        self.frames = None
        self._record(item)

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_call(self, item: pytest.Item) -> None:
        self._record(item)  # a fixture may have been the first to import PySpark

    def pytest_runtest_teardown(self) -> None:
        if self.frames:
            self.frames.close()
        self.frames = None

    def pytest_assertrepr_compare(self, op: str, left: object, right: object) -> None:
        for test in filter(None, [self.harness, self.frames]):
            test.compared = (left, right) if op == "==" else None

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_makereport(
        self, item: pytest.Item, call: pytest.CallInfo[None]
    ) -> Generator[None, Result[pytest.TestReport], None]:
        harness, frames, failure = self.harness, self.frames, call.excinfo
        if not (harness or frames) or not failure:
            yield
            return
        from .failures import explain, hide_our_frames, is_about_a_job

        hide_our_frames(failure.value, failure.tb)
        report = (yield).get_result()
        add_section = getattr(report.longrepr, "addsection", None)
        if not (report.failed and self._has_turns(item) and add_section):
            return
        if harness and is_about_a_job(harness, failure.value):
            self.count += 1
            add_section(HEADING, explain(harness, failure.value))
        elif frames and not harness and (said := frames.explain(failure.value)):
            self.count += 1
            add_section(HEADING, said)

    def _has_turns(self, item: pytest.Item) -> bool:
        return bool(self.count < item.config.getoption("bigdebug_diagnoses"))

    def _record(self, item: pytest.Item) -> None:
        modules = (sys.modules.get(f"pyspark.sql.{each}") for each in ("functions", "dataframe"))
        is_real = all(type(each) is ModuleType and vars(each).get("__file__") for each in modules)
        if not (is_real and self._can_record and self._has_turns(item)) or self.harness:
            return
        from .frames import FrameTest

        try:
            self.frames = self.frames or FrameTest()
            self.frames.listen()
        except Exception as error:  # as with a build of PySpark that we do not know
            self._can_record, self.frames = False, None
            item.warn(pytest.PytestWarning(f"bigdebug cannot record DataFrames: {error!r}"))


class _MissingPySpark:
    """Gives our pyspark to a test module that fails for want of it, but not to one that skips."""

    def __init__(self) -> None:
        self.retried: set[str] = set()

    @pytest.hookimpl(hookwrapper=True)
    def pytest_make_collect_report(
        self, collector: pytest.Collector
    ) -> Generator[None, Result[pytest.CollectReport], None]:
        outcome = yield
        if outcome.excinfo or collector.nodeid in self.retried:
            return
        report = outcome.get_result()
        if not report.failed or "No module named 'pyspark'" not in str(report.longrepr):
            return
        self.retried.add(collector.nodeid)
        from ...runner.surface.serve import served_modules

        file = str(getattr(collector, "path", None) or collector.fspath)  # before pytest 7
        for name, module in list(sys.modules.items()):  # --import-mode=importlib leaves half of it
            if type(module) is ModuleType and vars(module).get("__file__") == file:
                del sys.modules[name]
        with served_modules():
            outcome.force_result(collector.ihook.pytest_make_collect_report(collector=collector))
