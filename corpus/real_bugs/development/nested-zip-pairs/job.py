"""The average feature vector of the wine lots from each vineyard."""
import json
from functools import reduce

import numpy as np
from pyspark import SparkContext

GRAPES = ["gamay", "merlot", "syrah"]

sc = SparkContext.getOrCreate()
lots = sc.textFile("lots.jsonl").map(json.loads).filter(lambda lot: lot["litres"] >= 100)


def chemistry(lot):
    return np.array([lot["ph"], lot["sugar"] / 10])


def grape(lot):
    return np.array([float(lot["grape"] == name) for name in GRAPES])


def volume(lot):
    return np.array([np.log10(lot["litres"])])


parts = [lots.map(extract) for extract in (chemistry, grape, volume)]
zipped = reduce(lambda left, right: left.zip(right), parts)
vectors = zipped.map(lambda pieces: np.hstack(pieces))
profiles = (
    lots.map(lambda lot: lot["vineyard"])
    .zip(vectors)
    .mapValues(lambda vector: (vector, 1))
    .reduceByKey(lambda a, b: (a[0] + b[0], a[1] + b[1]))
    .mapValues(lambda total: (total[0] / total[1]).round(4).tolist())
)

for row in sorted(profiles.collect()):
    print(row)
