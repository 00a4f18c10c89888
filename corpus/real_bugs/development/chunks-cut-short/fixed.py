"""Distance driven by each gritting lorry. Tracks are compressed to keep the shuffle small."""
import json
import math
import zlib

from pyspark import SparkContext

BLOCK = 1024

sc = SparkContext.getOrCreate()
runs = sc.textFile("runs.jsonl", 2).map(json.loads)
depots = sc.textFile("lorries.txt").map(lambda line: tuple(line.split()))


def pack(points):
    raw = json.dumps(points).encode()
    blocks = [raw[start:start + BLOCK] for start in range(0, len(raw), BLOCK)]
    return [zlib.compress(block) for block in blocks]


def unpack(packed):
    raw = b""
    for block in packed:
        raw += zlib.decompress(block)
    return json.loads(raw)


def metres(points):
    return round(sum(math.dist(a, b) for a, b in zip(points, points[1:])))


tracks = runs.filter(lambda run: run["spreading"]).map(lambda run: (run["lorry"], run["points"]))
driven = (
    tracks.mapValues(pack)
    .join(depots)
    .map(lambda pair: ((pair[1][1], pair[0]), pair[1][0]))
    .mapValues(unpack)
    .mapValues(metres)
    .reduceByKey(lambda a, b: a + b)
)

for row in sorted(driven.collect(), key=str):
    print(tuple(row))
