"""Minutes that each branch spent on calls to other countries."""
import re
from operator import add

from pyspark import SparkContext

ABROAD = re.compile(r"^(?:tel:)?(?:\+|00)")
COUNTRIES = {"33": "France", "34": "Spain", "39": "Italy", "46": "Sweden", "48": "Poland", "81": "Japan"}

sc = SparkContext.getOrCreate()
calls = sc.textFile("calls.csv", 2).map(lambda line: line.split(",")).filter(lambda cells: cells[0] != "branch")


def country(number):
    digits = re.sub(r"\D", "", number).removeprefix("00")
    return COUNTRIES.get(digits[:2])


def charged(cells):
    branch, number, seconds = cells
    if ABROAD.match(number):
        yield (branch, country(number)), -(-int(seconds) // 60)


minutes = (
    calls.filter(lambda cells: int(cells[2]) > 0)
    .flatMap(charged)
    .filter(lambda pair: pair[0][1] is not None)
    .reduceByKey(add)
)

for row in sorted(minutes.collect(), key=str):
    print(tuple(row))
