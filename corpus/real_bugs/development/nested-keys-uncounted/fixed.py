"""For each part, how many furniture designs of each range call for it."""
import json
from collections import Counter

from pyspark import SparkContext

PACKAGING = {"carton", "leaflet"}

sc = SparkContext.getOrCreate()


def parts_used(design):
    ranges = dict.fromkeys(design["ranges"], 1)
    used = set()
    for part in design["parts"]:
        if part in PACKAGING:
            continue
        used.add(part)
        for placement in design["parts"][part]:
            used.update(placement["fixings"])
    return [(part, ranges) for part in sorted(used)]


def merge(one, other):
    return dict(Counter(one) + Counter(other))


designs = sc.textFile("designs.jsonl").map(json.loads).filter(lambda design: design["on_sale"])
demand = (
    designs.flatMap(parts_used)
    .reduceByKey(merge)
    .mapValues(lambda counts: sorted(counts.items()))
)

for row in sorted(demand.collect()):
    print(row)
