"""How many newsletters passed through each mail scanner."""
import json
from operator import add

from pyspark import SparkContext

NO_SCANNER = "(not scanned)"

sc = SparkContext.getOrCreate()
messages = sc.textFile("messages.jsonl", 2).map(json.loads)


def header(message, wanted):
    return [value.strip() for name, value in message["headers"] if name.lower() == wanted]


def scanners(message):
    names = header(message, "x-scanned-by")
    found = {name for name in names if name}
    for name in found or [NO_SCANNER]:
        yield name, 1


counts = (
    messages.filter(lambda message: message["folder"] != "drafts")
    .filter(lambda message: len(header(message, "list-id")) > 0)
    .flatMap(scanners)
    .reduceByKey(add)
)

for row in sorted(counts.collect(), key=str):
    print(tuple(row))
