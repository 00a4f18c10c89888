"""Charging sessions and energy by town and plug, for the drivers who agreed to share them."""
import json

from pyspark import SparkContext

NETWORKS = {"kerbside", "motorway", "depot"}

sc = SparkContext.getOrCreate()
sessions = sc.textFile("sessions.jsonl", 3).map(json.loads)
towns = sc.textFile("chargers.txt").map(lambda line: tuple(line.split()))


def eligible(session):
    if not isinstance(session.get("wh"), int):
        return False
    if not session.get("driver", {}).get("privacy", {}).get("share", False):
        return False
    return session.get("charger", {}).get("network") in NETWORKS


def by_charger(session):
    charger = session["charger"]
    return charger["id"], (charger["plug"], session["wh"])


usage = (
    sessions.filter(eligible)
    .map(by_charger)
    .join(towns)
    .map(lambda pair: ((pair[1][1], pair[1][0][0]), (1, pair[1][0][1])))
    .reduceByKey(lambda a, b: (a[0] + b[0], a[1] + b[1]))
    .map(lambda pair: (*pair[0], pair[1][0], round(pair[1][1] / 1000, 1)))
)

for row in sorted(usage.collect(), key=str):
    print(tuple(row))
