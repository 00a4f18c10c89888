"""Firings of each kiln by day. A log gives each half hour's batch, or 0 when the kiln is cold."""
from collections import Counter
from itertools import accumulate

from pyspark import SparkContext

SLOTS = 24

sc = SparkContext.getOrCreate()
logs = sc.textFile("kilns.log", 2).filter(lambda line: not line.startswith("#"))


def parse(line):
    kiln, day, *slots = line.split()
    return (kiln, int(day)), [int(slot) for slot in slots]


def number_firings(batches):
    changes = [at == 0 or batch != batches[at - 1] for at, batch in enumerate(batches)]
    return [number if batch != 0 else 0 for number, batch in zip(accumulate(map(int, changes)), batches)]


def summarise(numbers):
    lengths = Counter(number for number in numbers if number != 0)
    return len(lengths), max(lengths.values(), default=0) / 2


firings = (
    logs.map(parse)
    .filter(lambda entry: len(entry[1]) == SLOTS)
    .mapValues(number_firings)
    .mapValues(summarise)
    .map(lambda entry: (*entry[0], *entry[1]))
)

for row in sorted(firings.collect(), key=str):
    print(tuple(row))
