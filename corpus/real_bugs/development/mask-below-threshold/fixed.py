"""Calls in each clip from the bat detectors, and the length of the longest."""
import json
from itertools import groupby

from pyspark import SparkContext

CALL_LEVEL = 90
MIN_SAMPLES = 3

sc = SparkContext.getOrCreate()
clips = sc.textFile("clips.jsonl", 2).map(json.loads)
masts = sc.textFile("detectors.txt").map(lambda line: tuple(line.split()))


def close_gaps(mask):
    padded = [False, *mask, False]
    return [here or (before and after) for before, here, after in zip(padded, mask, padded[2:])]


def find_calls(clip):
    mask = [level >= CALL_LEVEL for level in clip["levels"]]
    lengths = [len(list(run)) for on, run in groupby(close_gaps(mask)) if on]
    return clip["clip"], [length for length in lengths if length >= MIN_SAMPLES]


calls = (
    clips.filter(lambda clip: not clip["rain"])
    .keyBy(lambda clip: clip["detector"])
    .mapValues(find_calls)
    .join(masts)
    .values()
    .map(lambda pair: (pair[0][0], pair[1], len(pair[0][1]), max(pair[0][1], default=0)))
)

for row in sorted(calls.collect(), key=str):
    print(tuple(row))
