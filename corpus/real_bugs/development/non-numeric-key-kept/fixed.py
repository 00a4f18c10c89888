"""Warranty returns of kettles, by model and by the day of manufacture in the serial number."""
import json

from pyspark import SparkContext

sc = SparkContext.getOrCreate()
returns = sc.textFile("returns.jsonl", 3).map(json.loads)


def keyed(claim):
    try:
        model = claim["product"]["model"].upper()
        made = claim["product"]["serial"][:6]
        plant = claim["product"]["plant"]
        int(made)
        return (model, made, plant), {"claims": 1, "refunded": claim["refund"]["pence"]}
    except (KeyError, TypeError, ValueError):
        return None


def add(left, right):
    return {name: left[name] + right[name] for name in left}


by_plant = (
    returns.filter(lambda claim: claim["status"] == "accepted")
    .map(keyed)
    .filter(lambda pair: pair is not None)
    .reduceByKey(add)
)
by_day = (
    by_plant.map(lambda pair: (pair[0][:2], pair[1]))
    .reduceByKey(add)
    .map(lambda pair: (*pair[0], pair[1]["claims"], pair[1]["refunded"] / 100))
)

for row in sorted(by_day.collect(), key=str):
    print(tuple(row))
