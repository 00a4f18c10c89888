"""A seeded part of the accuracy benchmark, which fails if fewer of its cases are answered rightly.

The jobs are some that are quick to diagnose, and the seed chooses the faults injected into them.
The floors are what the diagnosis scores now. Raise them when it gets better.
"""

import json
from collections import Counter

import pytest
from support.spark import launched
from support.subjects import oracles

import corpus
from benchmarks.cases import KNOWN_CODE, KNOWN_DATA, LARGE, SMALL, cases
from benchmarks.topics import accuracy
from benchmarks.topics.accuracy import (
    CULPRIT,
    FIRST,
    FOUND,
    MINIMAL,
    OFFERED,
    REPAIR,
    SPECTRA_FIRST,
    SPECTRA_THREE,
)
from bigdebug.debugger.options import Options
from bigdebug.debugger.pipeline import diagnose
from bigdebug.reports import render
from bigdebug.runner.engines.spark import lifetime
from corpus.running import stop_spark

SEED = 0
KNOWN, INJECTED = (KNOWN_CODE, KNOWN_DATA), (SMALL, SMALL, LARGE)
# Each has floors of its own, so that a lucky gain in one cannot hide a loss in another.
RDD_JOBS = {
    "flights": (KNOWN, {FOUND: 2, FIRST: 2, SPECTRA_FIRST: 2, MINIMAL: 2, CULPRIT: 2, REPAIR: 1}),
    "snowfall": (
        KNOWN + INJECTED,
        {FOUND: 5, FIRST: 4, SPECTRA_THREE: 1, MINIMAL: 3, CULPRIT: 1, REPAIR: 2},
    ),
    "movie_histogram": (
        KNOWN + INJECTED,
        {FOUND: 5, FIRST: 3, SPECTRA_FIRST: 1, MINIMAL: 4, CULPRIT: 1, REPAIR: 3},
    ),
}


def chosen(folder, **jobs):
    """Returns the benchmark's first cases of each job, one for each group that is named."""
    found = []
    for name, groups in jobs.items():
        wanted = list(groups)
        for case in cases(corpus.subject(name), folder / name, None, SEED):
            if case.group in wanted:
                wanted.remove(case.group)
                found.append(case)
            if not wanted:
                break
        assert not wanted
    return found


def attempt(case, judge, by_spectra=True, **options):
    """Runs and diagnoses the case in this process, where the benchmark would start a command.

    Edits are tried only for a fault in the code, since no other repair is scored.
    """
    variant = case.variant
    run, _ = launched(variant.folder, variant.command, on_crash="skip", linger=True, workers=1)

    def findings(mutation):
        settings = Options(mutation=mutation, budget=600, workers=1, **options)
        return json.loads(render(diagnose(run, judge, settings), "json"))["findings"]

    alone = findings(mutation=False) if by_spectra and case.target else []
    return accuracy.Attempt(case, [], findings(mutation=case.group != KNOWN_DATA), alone)


def assert_floors(attempts, floors):
    results = [(each, accuracy.score(each)) for each in attempts]
    hits = Counter(name for _, scores in results for name, hit in scores.items() if hit)
    short = [f"{name}: {hits[name]} < {low}" for name, low in floors.items() if hits[name] < low]
    short += ["a repair is wrong"] * (hits[REPAIR] < hits[OFFERED])
    assert not short, "\n".join(filter(None, [*short, *(accuracy.miss(*e) for e in results)]))


@pytest.mark.slow
@pytest.mark.parametrize("job", RDD_JOBS)
def test_an_rdd_job(tmp_path, job):
    groups, floors = RDD_JOBS[job]
    drawn = chosen(tmp_path, **{job: groups})
    assert_floors([attempt(case, oracles(case.variant)) for case in drawn], floors)


@pytest.mark.spark
def test_dataframe_jobs(tmp_path, on_spark):
    """No repair is verified, which would start a JVM for each. The scoring runs them anyway."""
    drawn = chosen(tmp_path, tickets=(KNOWN_CODE, SMALL), web_log=(KNOWN_DATA,))
    judges = [oracles(case.variant) for case in drawn]
    stop_spark()  # the corpus and the diagnosis take turns at having a context
    attempts = [
        attempt(*each, by_spectra=False, rerun=False) for each in zip(drawn, judges, strict=True)
    ]
    lifetime.release()
    try:
        assert_floors(attempts, {FOUND: 3, FIRST: 3, MINIMAL: 2, CULPRIT: 1, REPAIR: 1})
    finally:
        stop_spark()
