"""Fields filled in by each maker's weather loggers, whose messages come in several formats."""
import json
from operator import add

from pyspark import SparkContext

FORMATS = {"aero": ["pairs"], "borea": ["binary", "pipes"], "cirro": ["pipes", "pairs"], "dyne": ["binary"]}
PARSERS = {
    "pairs": lambda text: [item.split("=")[0] for item in text.split(",")],
    "pipes": lambda text: [item.split(":")[0] for item in text.split("|")],
}

sc = SparkContext.getOrCreate()
messages = sc.textFile("messages.jsonl", 3).map(json.loads)


def fields(message):
    names = []
    for attempt in (0, 1):
        try:
            names = PARSERS[FORMATS[message["maker"]][attempt]](message["body"])
            break
        except (KeyError, IndexError):
            continue
    for name in names:
        yield (message["maker"], name.lower()), message["logger"]


usage = (
    messages.filter(lambda message: not message["test"])
    .flatMap(fields)
    .distinct()
    .map(lambda entry: (entry[0], 1))
    .reduceByKey(add)
    .map(lambda entry: (*entry[0], entry[1]))
)

for row in sorted(usage.collect(), key=str):
    print(tuple(row))
