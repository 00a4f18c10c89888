"""For each noise complaint, the one meter reading that is closest to it."""
import json
from math import hypot

from pyspark import SparkContext

RADIUS_M = 400
WITHIN_MIN = 90

sc = SparkContext.getOrCreate()
complaints = sc.textFile("complaints.jsonl", 2).map(json.loads).filter(lambda complaint: not complaint["withdrawn"])
readings = sc.textFile("readings.jsonl", 2).map(json.loads).filter(lambda reading: reading["db"] is not None)


def metres(complaint, reading):
    return hypot(complaint["x"] - reading["x"], complaint["y"] - reading["y"])


def minutes(complaint, reading):
    return abs(complaint["minute"] - reading["minute"])


candidates = (
    complaints.keyBy(lambda complaint: complaint["estate"])
    .join(readings.keyBy(lambda reading: reading["estate"]))
    .values()
    .filter(lambda pair: metres(*pair) <= RADIUS_M and minutes(*pair) <= WITHIN_MIN)
)
closest = (
    candidates.map(lambda pair: (pair[0]["id"], (pair, (metres(*pair), minutes(*pair)))))
    .reduceByKey(lambda one, other: one if one[1] < other[1] else other)
    .map(lambda entry: entry[1][0])
    .map(lambda pair: (pair[0]["id"], pair[1]["meter"], pair[1]["db"], minutes(*pair)))
)

for row in sorted(closest.collect(), key=str):
    print(tuple(row))
