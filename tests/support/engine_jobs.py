"""Small jobs built straight from steps, to test an engine without the PySpark surface."""

import itertools
from collections import Counter

from bigdebug.analyzer.closures import Closure
from bigdebug.analyzer.steps import Call, Combine, Each, Fetch, Opaque, Route, Stored
from bigdebug.runner.driver import Driver
from bigdebug.runner.engines.local.engine import LocalEngine
from bigdebug.runner.engines.local.faults import Timeouts
from bigdebug.runner.stages.stage import TaskSettings
from bigdebug.runner.store.record import RunRecord


class Jobs:
    """A driver over a new engine, and the listener of its tasks."""

    def __init__(self, folder, workers=2, timeouts=None, **settings):
        self.folder = folder
        self.engine = LocalEngine(folder, workers, Timeouts(**timeouts or {}))
        record = RunRecord("test", "job.py", [], str(folder), 0.0)
        self.driver = Driver(self.engine, TaskSettings(**settings), record, [self])
        self.started = []
        self.reports = []
        self._calls = itertools.count()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.engine.close()

    def stage_started(self, stage, tasks):
        self.started.append((stage.id, tasks))

    def task_finished(self, report):
        self.reports.append(report)

    @property
    def finished(self):
        return Counter((report.stage, report.partition) for report in self.reports)

    def call(self, method="map"):
        return Call(next(self._calls), method, "job.py", 7)

    def add(self, operator, parent, *functions):
        closure = Closure.freeze(*functions) if functions else None
        return self.driver.plan.add(operator, [parent], self.call(), closure)

    def give(self, *partitions):
        return self.driver.give(partitions, "parallelize", self.call("parallelize"))

    def map(self, parent, function):
        return self.add(Each("map"), parent, function)

    def map_partitions(self, parent, function):
        return self.add(Opaque(), parent, function)

    def cache(self, parent):
        return self.add(Stored(), parent)

    def shuffle(self, parent, buckets, grouped=False):
        pairs = self.add(Each("pair", "x"), parent)
        return self.add(Fetch(), self.add(Route(buckets, grouped), pairs))

    def sum_by_key(self, parent, buckets):
        return self.add(Combine(), self.shuffle(parent, buckets), None, lambda a, b: a + b)

    def partitions(self, step, chosen=None):
        return self.driver.collect(step, self.call("collect"), partitions=chosen)

    def collect(self, step, chosen=None):
        return [record for records in self.partitions(step, chosen) for record in records]

    def leftovers(self):
        return sorted(self.folder.glob("unfinished-*/*"))
