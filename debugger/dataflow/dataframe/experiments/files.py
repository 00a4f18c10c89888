"""Looks at the text of a job's files, and has Spark confirm what that suggests of its readers."""

import dataclasses
import functools
import itertools
import json
from collections.abc import Iterator

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from .....analyzer import delimited
from .....analyzer.delimited import Dialect, Misread
from .....analyzer.detectors.observations import HeaderLines, Misreading
from .....analyzer.logical import uses
from .....analyzer.logical.expressions import Reference
from .....analyzer.logical.nodes import Aggregate, JoinOn, LogicalPlan, Unknown
from .....analyzer.search.records import Records
from .....analyzer.steps import Split
from .....runner.dataframe.run import Build
from .....runner.dataframe.sources import FrameSource
from .....runner.effects.sql import quoted
from .....runner.inputs import read_split
from ...experiments import EXAMPLES, FILES, first_lines, some_of
from .counting import Frames, as_json
from .sampling import FrameSampler, on_spark

READ = 16 << 20  # characters of a source in which misread records are looked for


def misreadings(sampler: FrameSampler) -> Iterator[Misreading]:
    for scan, source in sampler.readers("csv", "json"):
        if not (found := list(_misread(source))):
            continue
        options = {name: value for _, each in found for name, value in each.options.items()}
        if "sep" in options and source.width == 1 and _is_parsed_later(sampler, scan, source):
            continue
        examples = functools.cache(functools.partial(_examples, sampler, source, found))
        if sampler.failing and not examples():
            continue
        columns = [quoted(each.name) for each in sampler.used_fields(scan)]
        before, after = (
            source.reread({"mode": "PERMISSIVE", **more}).select(as_json(F.lit(0), *columns))
            for more in ({}, options)
        )
        frames = before, before.exceptAll(after), after
        counts = Frames(sampler, sampler.run.whole).answers(
            {n: (scan.step, each.groupBy().count) for n, each in enumerate(frames)}
        )
        if len(counts) == len(frames):
            rows, changed, records = (each["count"] for each in counts.values())
            about = sampler.about(scan.step)
            yield Misreading(*about, scan, options, rows, changed, records, examples)


def _files(source: FrameSource) -> list[Split]:
    """Lists the files that can be read here as lines."""
    layout = source.layout
    if not layout.has_lines or layout.flag("wholetext") or layout.own_separator:
        return []
    files = (each for each in source.origin.files.values() if each.size > 0)
    return [dataclasses.replace(e, start=0, end=e.size) for e in itertools.islice(files, FILES)]


def _misread(source: FrameSource) -> Iterator[tuple[Split, Misread]]:
    layout, left = source.layout, READ
    is_multiline = layout.flag("multiline")
    for file in _files(source):
        lines, is_whole = list[str](), True
        for _, batch in read_split(file):
            if not (is_whole := left > 0):
                break
            lines += batch
            left -= sum(map(len, batch))
        if layout.format == "json":
            if is_whole and not is_multiline and _is_one_value(lines):
                yield file, Misread({"multiLine": "true"}, range(1, len(lines) + 1))
        elif layout.quote:
            dialect = Dialect(layout.separator, layout.quote, layout.options.get("escape") or "\\")
            found = delimited.misread(lines, dialect, source.width, is_multiline)
            yield from ((file, each) for each in found)


def _is_one_value(lines: list[str]) -> bool:
    """Whether the lines are one JSON value that does not fit on the first."""
    if sum(bool(each.strip()) for each in lines) < 2:
        return False
    try:
        return isinstance(json.loads("\n".join(lines)), list | dict)
    except (ValueError, RecursionError):
        return False


def _is_parsed_later(sampler: FrameSampler, scan: LogicalPlan, source: FrameSource) -> bool:
    """Whether the job reads each line as one column on purpose."""
    plan = sampler.plan(scan.step)
    parts = (part for node in plan.walk() for root in node.expressions for part in root.walk())
    is_named = any(isinstance(e, Reference) and e.fields == scan.schema for e in parts)
    return is_named or not source.layout.flag("header") or isinstance(plan, Unknown)


def _examples(
    sampler: FrameSampler, source: FrameSource, found: list[tuple[Split, Misread]]
) -> Records:
    """Returns the rows of the first misread record, or those that a failure needs."""
    with on_spark():
        if failing := sampler.failing:
            lines = {(file.name, line) for file, each in found for line in each.lines}
            own = source.describe(failing.sample.at(source.step), parsed=False)
            return Records.of(*(ref for ref, e in own.items() if (e.source, e.line) in lines))
        places = ((file, line) for file, each in found for line in each.lines)
        rows = itertools.starmap(source.at_line, itertools.islice(places, EXAMPLES))
        return Records().union(*rows)


def header_lines(sampler: FrameSampler) -> Iterator[HeaderLines]:
    for scan, source in sampler.readers("csv", "text"):
        files = (
            [] if source.layout.flag("header") and source.layout.format == "csv" else _files(source)
        )
        heads = {file: first_lines(file) for file in files}
        headed = [file for file in files if delimited.is_header(heads[file], source.schema.names)]
        lines = Records().union(*(source.at_line(file, 1) for file in headed))
        if examples := some_of(lines, sampler.failing):
            reaches = functools.partial(_changes_outputs, sampler, scan, lines)
            text = heads[headed[0]][0]
            yield HeaderLines(*sampler.about(scan.step), scan, text, examples, reaches)


def _changes_outputs(sampler: FrameSampler, scan: LogicalPlan, lines: Records) -> bool:
    """They are first tried alone, as a job that drops its first row would drop another instead."""
    run, term, plan = sampler.run, sampler.trials.term, sampler.plan(scan.step)
    way = itertools.takewhile(
        lambda each: each.invocation and not isinstance(each, Aggregate | JoinOn),
        uses.onward(scan, plan),
    )
    alone, nodes = Frames(sampler, Build(run, [lines])), [scan, *way]
    with alone.at(sampler.step):
        if next(e for e in map(alone.rows, nodes[::-1]) if e is not None).isEmpty():
            return False
    inputs = sampler.trials.inputs()
    without = Build(run, [inputs - lines]) if sampler.is_small else Build(run, without=lines)
    with Frames(sampler, sampler.whole).at(sampler.step):
        before, after = (_as_text(build.rebuilder[term]) for build in (sampler.whole, without))
        return not before.exceptAll(after).union(after.exceptAll(before)).isEmpty()


def _as_text(rows: DataFrame) -> DataFrame:
    return rows.toDF(*(f"_{n}" for n in range(len(rows.columns)))).select(as_json("*"))
