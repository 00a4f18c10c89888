"""Findings made by hand, so that reports are tested without running a job."""

import difflib
import random

from bigdebug.analyzer.findings import (
    Answer,
    Breakdown,
    Change,
    Comparison,
    DerivedValue,
    Event,
    Finding,
    Flow,
    Frame,
    Input,
    Operation,
    Question,
    Repair,
    Report,
    Seconds,
    Spread,
    StepSummary,
    StepValue,
)

JOB = '''\
"""Total flying time by hour of departure."""
import sys
from pyspark import SparkContext


def hours_of(clock):
    hour, minute = clock.split(":")
    return int(hour) + int(minute) / 60


def duration(departure, arrival):
    hours = hours_of(arrival) - hours_of(departure)
    if hours < 0:
        return hours - 24
    return hours


def parse(line):
    fields = line.split(",")
    return fields[1], (fields[2][:2], duration(fields[2], fields[4]))


sc = SparkContext()
flights = sc.textFile(sys.argv[1]).map(parse)
hubs = sc.textFile(sys.argv[2]).map(lambda code: (code, None))
short = flights.join(hubs).map(lambda pair: pair[1][0]).filter(lambda pair: pair[1] < 4)
totals = short.reduceByKey(lambda a, b: a + b)
print(totals.collect())
'''


def operation(code, score=1.0, source=JOB, **more):
    before = source[: source.index(code)]
    column = len(before.rpartition("\n")[2])
    return Operation("job.py", before.count("\n") + 1, column, code, score, **more)


def diff(old, new, source=JOB):
    before, after = source.splitlines(True), source.replace(old, new).splitlines(True)
    return "".join(difflib.unified_diff(before, after, "a/job.py", "b/job.py"))


def wrong_output():
    chance = random.Random(0)
    path = [
        StepValue(1, "map", "job.py", 24, "value", "('SEA', ('23', -45.75))"),
        StepValue(4, "join", "job.py", 26, "value", "('SEA', (('23', -45.75), None))"),
        StepValue(5, "map", "job.py", 26, "value", "('23', -45.75)"),
        StepValue(6, "filter", "job.py", 26, "kept"),
        StepValue(7, "reduceByKey", "job.py", 27, "value", "('23', -45.75)"),
    ]
    return Finding(
        "wrong-output",
        "('23', -91.5) fails value >= 0",
        cause="an output fails value >= 0",
        count=2,
        traced=166_402,
        trials=19,
        minimal=True,
        blame="code",
        outputs=["('23', -91.5)", "('22', -44.0)"],
        inputs=[
            Input("hubs.txt", 3, "SEA", "witness"),
            Input("flights.csv", 48211, "QX1184,SEA,23:10,JFK,01:25", path=path),
        ],
        operations=[
            operation(
                "hours - 24",
                function="duration",
                values=["-21.75 - 24 = -45.75"],
                evidence="ran for 2 of 2 failing records, 0 of 22 passing",
            ),
            operation("hours < 0", 0.5, function="duration", values=["-21.75 < 0 = True"]),
            operation("hours_of(arrival) - hours_of(departure)", 0.5, function="duration"),
            operation("hours_of(arrival)", 0.3, function="duration"),
        ],
        repairs=[Repair(diff("hours - 24", "hours + 24"), True, "no passing output changed")],
        narrowing=[166_402, 41_600, 5200, 650, 81, 10, 4, 2],
        spread=Spread("value", [-91.5, -44.0], [chance.gauss(160, 35) for _ in range(300)]),
    )


def explained():
    """A wrong output with a derivation, events, a breakdown and a question."""
    finding = wrong_output()
    finding.repairs = []
    for each, probability in zip(finding.operations, [0.82, 0.09, 0.05, 0.001], strict=True):
        each.probability = probability
    first, branch = finding.operations[:2]
    record = {"file": "flights.csv", "line": 48211, "is_input": True}
    finding.derivation = [
        DerivedValue(0, "value", "-91.5", "a + b over 611 records", "job.py", 27, left_out=609),
        DerivedValue(1, "", "-45.75", "hours - 24", "job.py", 14, remark="the branch was taken"),
        DerivedValue(2, "hours", "-21.75", "hours_of(arrival) - hours_of(departure)", "job.py", 12),
        DerivedValue(3, "", "1.42", "hours_of(arrival)", "job.py", 12),
        DerivedValue(4, "arrival", "'01:25'", **record),
        DerivedValue(3, "departure", "'23:10'", **record),
        DerivedValue(1, "", "2.5", "hours", "job.py", 15),
        DerivedValue(2, "arrival", "'10:30'", file="late.csv", line=7, is_input=True),
    ]
    for at in (0, 1, 2, 4, 5):
        finding.derivation[at].is_key = True
    finding.events = [
        Event(kind, text, at.file, at.line, at.column, at.code, 2, 2, passing, 22)
        for kind, text, at, passing in [
            ("sign-changed", "this gave a negative number", first, 0),
            ("branch-taken", "this condition was true", branch, 3),
        ]
    ]
    finding.breakdown = Breakdown("", "-91.5", "to = 'JFK'", "flights.csv", 0.91, 2, 611, "12.5")
    answers = [("('23', 4.5)", "hours + 24"), ("('23', 91.5)", "24 - hours")]
    finding.question = Question(
        "('23', -91.5)", [Answer(value, diff("hours - 24", new)) for value, new in answers]
    )
    return finding


def crash():
    raised = "ValueError: not enough values to unpack (expected 2, got 1)"
    return Finding(
        "crash",
        raised,
        cause="ValueError",
        count=41,
        blame="data",
        inputs=[
            Input(
                "flights.csv",
                1,
                "flight,from,departs,to,arrives",
                path=[StepValue(1, "map", "job.py", 24, "raised", "ValueError")],
            ),
            Input("flights.csv", 977, "QX7,SEA,08:00,JFK,"),
        ],
        operations=[operation('clock.split(":")', function="hours_of", values=["['arrives']"])],
        frames=[
            Frame("job.py", "parse", 20, 38, 20, 68),
            Frame("job.py", "duration", 12, 12, 12, 29),
            Frame("job.py", "hours_of", 7, 4, 7, 16),
        ],
    )


def report_of(*findings):
    steps = [
        StepSummary(0, "textFile", "job.py", 24, [], records=4_000_000),
        StepSummary(1, "map", "job.py", 24, [0], "flights", 4_000_000, [0.4, 0.5, 0.45, 0.42]),
        StepSummary(2, "textFile", "job.py", 25, [], records=30),
        StepSummary(3, "map", "job.py", 25, [2], "hubs", 30, [0.002, 0.003]),
        StepSummary(4, "join", "job.py", 26, [1, 3], records=3_120_400),
        StepSummary(5, "map", "job.py", 26, [4], records=3_120_400),
        StepSummary(6, "filter", "job.py", 26, [5], "short", 2_004_113, [0.2, 1.1, 0.25, 0.22]),
        StepSummary(7, "reduceByKey", "job.py", 27, [6], "totals", 24, [0.01, 0.012]),
    ]
    steps[4].largest_keys = [("'ATL'", 1_400_212), ("'SEA'", 210_000), ("'JFK'", 190_420)]
    steps[1].slowest = [("'QX9,ORD,06:00,LAX,08:31'", 0.21)]
    return Report(
        seconds=Seconds(3.2, 0.11, 0.2, 0.4),
        findings=list(findings),
        run="20260114-0930-a41f",
        command=["job.py", "flights.csv", "hubs.txt"],
        checks=["value >= 0"],
        judged=24,
        steps=steps,
        sources={"job.py": JOB},
    )


def sprawling():
    """A report on 300 steps and 1,000 columns, which differ from an earlier revision's."""
    report, names = report_of(explained()), [f"c{at}" for at in range(1000)]
    steps = [
        StepSummary(
            at, "withColumn", "job.py", at + 1, [at - 1][:at], records=1040 if at > 99 else 1000
        )
        for at in range(300)
    ]
    steps[100].method, steps[100].extra = "join", 40
    steps[200].nulls = dict.fromkeys(names, 7)
    steps[299].method, steps[299].lost, steps[299].records = "filter", 23, 1017
    report.flow = Flow(steps, True)
    changes = [Change("'north'", name, "1.5", "3.0") for name in names[:97]]
    changes += [Change("'south'", "c2", "7", "None"), Change("'east'", "", "", "('east', 4)")]
    counts = dict.fromkeys(names, 1) | {"c2": 2}
    report.comparison = Comparison("HEAD~3", ["zone"], 4, 2, 1, 0, counts, changes)
    return report


def quoting(text):
    """A report with `text` in every field that can quote a record."""
    finding = explained()
    report = report_of(finding)
    for value in finding.derivation:
        value.name = value.value = value.how = value.remark = text
    for event in finding.events:
        event.text = text
    breakdown, question = finding.breakdown, finding.question
    breakdown.column = breakdown.value = breakdown.condition = breakdown.without = text
    question.output = text
    question.answers = [Answer(text, diff("hours < 0", f"arrival == {text!r}"))]
    finding.summary = finding.spread.label = text
    finding.outputs, finding.notes, report.notes = [text], [text], [text]
    report.command.append(text)
    for record in finding.inputs:
        record.text = record.parsed = text
        for step in record.path:
            step.value = text
    for each in finding.operations:
        each.values, each.evidence = [text], text
    finding.repairs = [Repair(diff("hours < 0", f"arrival != {text!r}"), False, text)]
    report.steps[4].largest_keys, report.steps[4].nulls = [(text, 9)], {text: 1}
    report.steps[1].slowest = [(text, 0.5)]
    return report
