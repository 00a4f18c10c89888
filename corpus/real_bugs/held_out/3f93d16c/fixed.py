"""The first and last year in which each sailing ship appears in the harbour registers."""
import json
import re

from pyspark import SparkContext

sc = SparkContext.getOrCreate()
entries = sc.textFile("register.jsonl", 3).map(json.loads)
ships = sc.textFile("ships.jsonl").map(json.loads)


def years_in(text):
    if re.match(r"1[789]\d\d-\d\d-\d\d", text):
        return [int(text[:4])]
    years = set()
    for century, year, tail in re.findall(r"(1[789])(\d\d)(.*?)(?=1[789]\d\d|$)", text):
        years.add(int(century + year))
        years.update(int(century + short) for short in re.findall(r"\d\d", tail))
    return sorted(years)


def widen(left, right):
    return min(left[0], right[0]), max(left[1], right[1])


sailing = ships.filter(lambda ship: ship["rig"] != "steam").map(lambda ship: (ship["id"], ship["rig"]))
spans = (
    entries.filter(lambda entry: entry["period"] is not None)
    .map(lambda entry: (entry["ship"], entry["period"]))
    .flatMapValues(years_in)
    .mapValues(lambda year: (year, year))
    .reduceByKey(widen)
)
report = spans.join(sailing).map(lambda pair: (pair[0], *pair[1][0], pair[1][1]))

for row in sorted(report.collect(), key=str):
    print(tuple(row))
