"""One series for each quantity in a glasshouse, combined from those of its sensors."""
import json

from pyspark import SparkContext

COMBINE = {
    "mean": lambda so_far, value, count: so_far + value / count,
    "total": lambda so_far, value, count: so_far + value,
    "peak": lambda so_far, value, count: max(so_far, value),
}
BEGIN = {"mean": lambda value, count: value / count, "total": lambda value, count: value, "peak": lambda value, count: value}
METHOD = {"humidity": "mean", "water": "total", "light": "peak"}

sc = SparkContext.getOrCreate()
readings = sc.textFile("readings.jsonl", 2).map(json.loads)


def nearest(series, minute):
    return min(series, key=lambda point: abs(point[0] - minute))[1]


def combined(quantity, group):
    by_sensor = {}
    for reading in group:
        by_sensor.setdefault(reading["sensor"], []).append((reading["minute"], reading["value"]))
    lead, *others = sorted((sorted(series) for series in by_sensor.values()), key=lambda series: (-len(series), series))
    for minute, value in lead:
        result = BEGIN[METHOD[quantity]](value, len(by_sensor))
        for series in others:
            result = COMBINE[METHOD[quantity]](result, nearest(series, minute), len(by_sensor))
        yield quantity, minute, round(result, 1)


known = readings.filter(lambda reading: reading["value"] is not None)
grouped = known.groupBy(lambda reading: reading["quantity"])
merged = grouped.flatMap(lambda entry: combined(*entry))

for row in sorted(merged.collect(), key=str):
    print(tuple(row))
