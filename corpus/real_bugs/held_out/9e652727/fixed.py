"""Map squares where enough riders complain of the road, with the usual complaint in each."""
from collections import Counter

from pyspark import SparkContext

SQUARE_METRES = 500
QUORUM = 4

sc = SparkContext.getOrCreate()


def parse(line):
    rider, east, north, kind, depth = line.split(",")
    return {"rider": rider, "east": int(east), "north": int(north), "kind": kind, "depth": int(depth)}


def square(complaint):
    return complaint["east"] // SQUARE_METRES, complaint["north"] // SQUARE_METRES


def describe(complaints):
    kinds = Counter(complaint["kind"] for complaint in complaints)
    return min(kinds, key=lambda kind: (-kinds[kind], kind)), max(complaint["depth"] for complaint in complaints)


complaints = sc.textFile("complaints.txt", 2).map(parse).filter(lambda complaint: complaint["depth"] > 0)
squares = (
    complaints.keyBy(square)
    .groupByKey()
    .filter(lambda entry: len({complaint["rider"] for complaint in entry[1]}) > QUORUM)
    .mapValues(describe)
)

for row in sorted(squares.collect(), key=str):
    print(tuple(row))
