"""Makes an oracle of a table. Of a large one, it has only the rows that Spark found to differ."""

import dataclasses
from collections.abc import Sequence
from typing import Any

from pyspark.sql import DataFrame

from ...analyzer.errors import Refusal
from ...analyzer.oracles.comparison import (
    SAME_COLUMNS,
    SAMPLED,
    WIDEST_KEY,
    as_expected,
    comparison,
    inferred_key,
    unshared,
)
from ...analyzer.oracles.expected import Expected
from ...analyzer.oracles.tables import rows_of
from ...runner.dataframe.errors import SparkError
from ...runner.effects.guarding import guarded
from ...runner.process.confinement import for_replay
from ...runner.store.record import ActionRecord
from ..dataflow.dataframe.disputes import MOST_KEYS, Disputes, disputes, repeats
from ..dataflow.dataframe.reading import table_beside, unreadable
from ..dataflow.opening import dataflow_of
from ..diagnosis.inquiry import Inquiry


def expected_table(inquiry: Inquiry, action: ActionRecord) -> Expected:
    run, oracles = inquiry.run, inquiry.oracles
    dataflow, name = dataflow_of(run, action.stage), oracles.table.rpartition("/")[2]
    with run.calling(), guarded(for_replay()):
        table, frame = table_beside(run, oracles.table, action)
        if said := unshared(table.columns, frame.columns, name):
            raise Refusal(f"{said} {SAME_COLUMNS}")
        try:
            truth = table.take(SAMPLED + 1)
        except SparkError as error:
            raise unreadable(oracles.table, error) from None
    if len(truth) <= SAMPLED and len(dataflow.records(action.step)) <= SAMPLED:
        outputs = [row for each in dataflow.scan(list).values() for row in each]
        expected = as_expected(name, truth, outputs, oracles.key, oracles.tolerance)
        inquiry.report.comparison = comparison(expected, truth, outputs)
        return expected
    with run.calling(), guarded(for_replay()):
        expected, _ = of_disputes(inquiry, name, table, frame, truth)
    if inquiry.report.comparison and inquiry.report.comparison.changes and inquiry.options.mutation:
        inquiry.report.notes.append(
            f"No repair was looked for, as only part of {name} was fetched."
        )
        inquiry.options = dataclasses.replace(inquiry.options, mutation=False)
    return expected


def of_disputes(
    inquiry: Inquiry, name: str, table: DataFrame, frame: DataFrame, sample: list[Any]
) -> tuple[Expected, Disputes]:
    """Returns an oracle of the keys that are in dispute, and the rows that have them."""
    oracles, report, names = inquiry.oracles, inquiry.report, table.columns
    key = list(oracles.key) or _key_of(table, sample)
    if lacking := [each for each in key if each not in names]:
        raise Refusal(f"--key {lacking[0]} is no column of {name}. It has {', '.join(names)}.")
    found = disputes(table, frame, key, oracles.tolerance)
    expected = disputed_rows(name, names, key, oracles.tolerance, found)
    compared = comparison(expected, found.truth, found.outputs)
    report.comparison = dataclasses.replace(compared, rows=table.count())
    if found.keys > MOST_KEYS:
        report.unchecked.append(
            f"Spark found {found.keys:,} keys whose rows may differ from {name}. "
            f"Only {MOST_KEYS:,} of them were examined and counted."
        )
    return expected, found


def _key_of(table: DataFrame, sample: list[Any]) -> list[str]:
    """A key that tells the first rows apart may not tell all, as when those are of one day."""
    names, key = table.columns, list[str]()
    for _ in range(WIDEST_KEY + 1):
        key = inferred_key(names, sample, sample) or key
        if not key or not (more := repeats(table, key)):
            break
        known = set(map(repr, more))
        sample = [*more, *(each for each in sample if repr(each) not in known)]
    return key or names[:1]


def disputed_rows(
    name: str, names: Sequence[str], key: Sequence[str], tolerance: float, found: Disputes
) -> Expected:
    names = [*key, *(each for each in names if each not in key)]
    expected = Expected(name, rows_of(name, found.truth, names), tolerance, key, names)
    expected.scope = set(map(expected.key_of, (*found.truth, *found.outputs)))
    return expected
