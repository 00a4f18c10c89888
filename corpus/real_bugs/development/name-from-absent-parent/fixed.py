"""Yearly use of each utility on each estate, for main houses, their outbuildings and both."""
import json
from operator import add

from pyspark import SparkContext

UTILITIES = ["power", "water", "gas"]

sc = SparkContext.getOrCreate()
properties = sc.textFile("properties.jsonl", 2).map(json.loads)


def meter(building, utility):
    quarters = building["meters"].get(utility)
    if quarters is None:
        return None, None
    return utility.title(), sum(quarters)


def usage(house, utility):
    label, own = meter(house, utility)
    totals = {}
    if own is not None:
        totals[label + " (house)"] = own
    annexes = [meter(annex, utility) for annex in house["outbuildings"]]
    amounts = [amount for _, amount in annexes if amount is not None]
    if amounts:
        label = next(name for name, _ in annexes if name is not None)
        totals[label + " (outbuildings)"] = sum(amounts)
    if totals:
        totals[label] = sum(totals.values())
    return totals


def lines(house):
    for utility in UTILITIES:
        for label, amount in usage(house, utility).items():
            yield (house["estate"], label), amount


yearly = properties.filter(lambda house: house["occupied"]).flatMap(lines).reduceByKey(add)

for row in sorted(yearly.collect(), key=str):
    print(tuple(row))
