"""The most distinctive word of each letter in an archive, by TF-IDF."""
import json
from math import log
from operator import add

from pyspark import SparkContext

STOP_WORDS = {"the", "and", "of"}

sc = SparkContext.getOrCreate()
letters = sc.textFile("letters.jsonl", 3).map(json.loads).filter(lambda letter: letter["transcribed"])
total = letters.count()


def words(letter):
    document = letter["collection"]
    for word in letter["text"].lower().split():
        if word not in STOP_WORDS:
            yield (word, document), 1


frequencies = letters.flatMap(words).reduceByKey(add)
spread = frequencies.map(lambda entry: (entry[0][0], 1)).reduceByKey(add)
keywords = (
    frequencies.map(lambda entry: (entry[0][0], (entry[0][1], entry[1])))
    .join(spread)
    .map(lambda entry: (entry[1][0][0], (round(log(1 + entry[1][0][1]) * log(total / entry[1][1]), 4), entry[0])))
    .reduceByKey(max)
    .map(lambda entry: (entry[0], entry[1][1], entry[1][0]))
)

for row in sorted(keywords.collect(), key=str):
    print(tuple(row))
