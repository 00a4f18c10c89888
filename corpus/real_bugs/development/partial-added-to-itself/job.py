"""A day's hourly readings in each greenhouse: how many each sensor gave, and their mean."""
import json

from pyspark import SparkContext

sc = SparkContext.getOrCreate()
reports = sc.textFile("reports.jsonl", 4).map(json.loads)


def add_report(sensors, readings):
    for sensor, value in readings.items():
        entry = sensors.setdefault(sensor, {"readings": 0, "total": 0})
        entry["readings"] += 1
        entry["total"] += value
    return sensors


def combine(sensors, others):
    for sensor, entry in others.items():
        if sensor not in sensors:
            sensors[sensor] = entry
        sensors[sensor]["readings"] += entry["readings"]
        sensors[sensor]["total"] += entry["total"]
    return sensors


def rows(pair):
    house, sensors = pair
    return [(house, sensor, entry["readings"], round(entry["total"] / entry["readings"], 1)) for sensor, entry in sensors.items()]


summary = (
    reports.filter(lambda report: report["mode"] == "normal")
    .map(lambda report: (report["house"], report["readings"]))
    .aggregateByKey({}, add_report, combine)
    .flatMap(rows)
)

for row in sorted(summary.collect(), key=str):
    print(tuple(row))
