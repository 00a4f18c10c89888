"""The words that most allotment holders use on the notice board."""
import json
import re

from pyspark import SparkContext

MIN_NOTICES = 4

sc = SparkContext.getOrCreate()
common = sc.broadcast({"the", "and", "for", "at", "see", "my", "some"})
notices = sc.textFile("notices.jsonl", 2).map(json.loads)


def telling(word):
    if not word or word in common.value:
        return False
    return not ("http" in word or "www" in word)


def words(text):
    spaced = re.sub(r"[\s#]+", " ", text.lower())
    plain = re.sub(r"[^\w ]", "", spaced)
    return {word for word in plain.split(" ") if telling(word)}


shown = notices.filter(lambda notice: not notice["withdrawn"])
vocabulary = (
    shown.flatMap(lambda notice: words(notice["text"]))
    .map(lambda word: (word, 1))
    .reduceByKey(lambda a, b: a + b)
    .filter(lambda entry: entry[1] >= MIN_NOTICES)
)

for row in sorted(vocabulary.collect(), key=str):
    print(tuple(row))
