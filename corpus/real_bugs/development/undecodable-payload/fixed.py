"""Steps walked in each walking challenge, from the packets that pedometers upload."""
import base64
import json

from pyspark import SparkContext

MAX_STEPS = 40_000

sc = SparkContext.getOrCreate()
uploads = sc.textFile("uploads.jsonl", 3).map(json.loads)
teams = sc.textFile("teams.csv").map(lambda line: tuple(line.split(","))).filter(lambda cells: cells[0] != "device")


def parse(packet):
    return json.loads(base64.b64decode(packet))


def unpack(upload):
    if not upload["packets"]:
        return
    days = []
    for packet in upload["packets"]:
        try:
            days.append(parse(packet))
        except ValueError:
            continue
    yield upload["device"], days


totals = (
    uploads.flatMap(unpack)
    .flatMapValues(lambda days: [day["steps"] for day in days])
    .filter(lambda entry: entry[1] <= MAX_STEPS)
    .join(teams)
    .map(lambda entry: (entry[1][1], (1, entry[1][0])))
    .reduceByKey(lambda one, other: (one[0] + other[0], one[1] + other[1]))
    .map(lambda entry: (entry[0], *entry[1]))
)

for row in sorted(totals.collect(), key=str):
    print(tuple(row))
