"""The seismometers that picked up each quarry blast."""
import json

from pyspark import SparkContext

WITHIN_S = 20
MIN_AMPLITUDE = 5


class Blast:
    def __init__(self, fields):
        self.name = fields["blast"]
        self.second = fields["second"]
        self.kg = fields["kg"]

    def __eq__(self, other):
        return isinstance(other, Blast) and other.name == self.name

    def __hash__(self):
        return hash(self.name)


sc = SparkContext.getOrCreate()
blasts = sc.textFile("blasts.jsonl", 2).map(json.loads).filter(lambda blast: not blast["misfire"])
picks = sc.textFile("picks.jsonl", 3).map(json.loads).filter(lambda pick: pick["amplitude"] >= MIN_AMPLITUDE)

pairs = (
    blasts.keyBy(lambda blast: blast["day"])
    .join(picks.keyBy(lambda pick: pick["day"]))
    .map(lambda entry: (Blast(entry[1][0]), entry[1][1]))
    .filter(lambda pair: 0 <= pair[1]["second"] - pair[0].second <= WITHIN_S)
)
heard = pairs.combineByKey(
    lambda pick: [pick],
    lambda found, pick: found + [pick],
    lambda found, more: found + more,
)
report = heard.map(lambda entry: (entry[0].name, entry[0].kg, len(entry[1]), max(pick["amplitude"] for pick in entry[1])))

for row in sorted(report.collect(), key=str):
    print(tuple(row))
