"""Late parcels by the depot that they left from and the reason for the delay."""
import json
from operator import add

from pyspark import SparkContext

sc = SparkContext.getOrCreate()
parcels = sc.textFile("parcels.jsonl", 3).map(json.loads)
reasons = dict(sc.textFile("reasons.csv").map(lambda line: tuple(line.split(","))).collect())


def classify(parcel):
    depot = reason = None
    for leg in parcel["legs"]:
        if depot is None:
            depot = leg.get("depot")
        if reason is None or reason == "000":
            for hold in leg["holds"]:
                reason = hold["code"]
                if reason:
                    break
    return (depot, reason), 1


report = (
    parcels.filter(lambda parcel: parcel["days"] > parcel["promised"])
    .map(classify)
    .reduceByKey(add)
    .map(lambda entry: (*entry[0], reasons.get(entry[0][1], "none given"), entry[1]))
)

for row in sorted(report.collect(), key=str):
    print(tuple(row))
