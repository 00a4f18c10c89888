"""Classified adverts that were posted more than once, with the first posting of each."""
import json
import re

from pyspark import SparkContext

SEPARATOR = re.compile(r"\W")
MIN_LENGTH = 15

sc = SparkContext.getOrCreate()
adverts = sc.textFile("adverts.jsonl", 2).map(json.loads)


def signature(text):
    words = [word for word in SEPARATOR.split(text.lower()) if word]
    return " ".join(sorted(set(words)))


def reposts(ids):
    first, *later = sorted(ids)
    return [(each, first) for each in later]


live = adverts.filter(lambda advert: not advert["removed"] and len(advert["text"]) >= MIN_LENGTH)
repeated = (
    live.map(lambda advert: ((advert["section"], signature(advert["text"])), advert["id"]))
    .groupByKey()
    .values()
    .flatMap(reposts)
)

for row in sorted(repeated.collect(), key=str):
    print(tuple(row))
