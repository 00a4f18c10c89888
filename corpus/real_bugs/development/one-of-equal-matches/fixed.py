"""For each balloon launch, the winds at every height of the closest mast report."""
import json

from pyspark import SparkContext

WITHIN_KM = 30
WITHIN_MIN = 120

sc = SparkContext.getOrCreate()
launches = sc.textFile("launches.jsonl", 2).map(json.loads).filter(lambda launch: launch["flown"])
winds = sc.textFile("winds.jsonl", 2).map(json.loads).filter(lambda wind: wind["knots"] >= 0)


def separation(launch, wind):
    return abs(launch["km"] - wind["km"]), abs(launch["minute"] - wind["minute"])


def in_range(pair):
    km, minutes = separation(*pair)
    return km <= WITHIN_KM and minutes <= WITHIN_MIN


matches = (
    launches.keyBy(lambda launch: launch["valley"])
    .join(winds.keyBy(lambda wind: wind["valley"]))
    .values()
    .filter(in_range)
    .map(lambda pair: (pair[0]["flight"], (pair[1], separation(*pair))))
)
closest = (
    matches.groupByKey()
    .mapValues(lambda found: [wind for wind, gap in found if gap == min(other for _, other in found)])
)
briefing = closest.flatMapValues(list).map(lambda entry: (entry[0], entry[1]["mast"], entry[1]["height"], entry[1]["knots"]))

for row in sorted(briefing.collect(), key=str):
    print(tuple(row))
