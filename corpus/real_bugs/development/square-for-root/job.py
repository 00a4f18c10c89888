"""Trees that stand close to a street lamp, with the gap in metres to the nearest lamp."""
from pyspark import SparkContext

REACH = 12.0

sc = SparkContext.getOrCreate()


def parse(line):
    park, asset, kind, east, north, state = line.split(",")
    return park, {"id": asset, "kind": kind, "at": (float(east), float(north)), "state": state}


def close_pairs(entry):
    park, assets = entry
    lamps = [asset for asset in assets if asset["kind"] == "lamp"]
    for tree in (asset for asset in assets if asset["kind"] == "tree"):
        best, nearest = REACH * REACH, None
        for lamp in lamps:
            dx, dy = tree["at"][0] - lamp["at"][0], tree["at"][1] - lamp["at"][1]
            spread = dx * dx + dy * dy
            if spread < best:
                best, nearest = spread, lamp["id"]
        if nearest is not None:
            yield park, tree["id"], nearest, round(best**2, 2)


pairs = (
    sc.textFile("assets.csv")
    .filter(lambda line: not line.startswith("park,"))
    .map(parse)
    .filter(lambda pair: pair[1]["state"] != "removed")
    .groupByKey()
    .mapValues(lambda assets: sorted(assets, key=lambda asset: asset["id"]))
    .flatMap(close_pairs)
)

for row in sorted(pairs.collect()):
    print(row)
