"""Bicycles by model and state of charge, going by the latest beacon from each."""
import json

from pyspark import SparkContext

LOW_CHARGE = 25

sc = SparkContext.getOrCreate()
beacons = sc.textFile("beacons.jsonl", 2).map(json.loads)


def latest_per_bicycle(messages):
    return (
        messages.map(lambda message: "frame" in message)
        .groupBy(lambda message: message.get("frame"))
        .map(lambda group: max(group[1], key=lambda message: message["sent"]))
    )


def band(message):
    return "low" if message["charge"] < LOW_CHARGE else "ready"


docked = beacons.filter(lambda message: message["state"] == "docked")
fleet = (
    latest_per_bicycle(docked)
    .map(lambda message: ((message["model"], band(message)), 1))
    .reduceByKey(lambda a, b: a + b)
)

for row in sorted(fleet.collect(), key=str):
    print(tuple(row))
