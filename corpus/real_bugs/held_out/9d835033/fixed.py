"""Estimated rainfall on each farm, from the gauges of its valley."""
from math import hypot

from pyspark import SparkContext

REACH_KM = 12.0

sc = SparkContext.getOrCreate()


def table(path):
    return sc.textFile(path, 2).map(lambda line: line.split(",")).filter(lambda cells: cells[0] != "id")


def closeness(farm, gauge):
    return max(0.0, 1 - hypot(farm[1] - gauge[1], farm[2] - gauge[2]) / REACH_KM)


def estimate(readings):
    total = weights = 0.0
    for rain, weight in readings:
        total += rain * weight
        weights += weight
    if weights == 0:
        return 0.0
    return round(total / weights, 2)


farms = table("farms.csv").map(lambda cells: (cells[1], (cells[0], float(cells[2]), float(cells[3]))))
gauges = table("gauges.csv").map(lambda cells: (cells[1], (float(cells[4]), float(cells[2]), float(cells[3]))))
rainfall = (
    farms.join(gauges)
    .values()
    .map(lambda pair: (pair[0][0], (pair[1][0], closeness(*pair))))
    .groupByKey()
    .map(lambda entry: (entry[0], estimate(sorted(entry[1]))))
)

for row in sorted(rainfall.collect(), key=str):
    print(tuple(row))
