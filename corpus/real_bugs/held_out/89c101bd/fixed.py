"""How often guests raise each known complaint, by hotel."""
import json
from operator import add

from pyspark import SparkContext

sc = SparkContext.getOrCreate()
phrases = sc.textFile("phrases.txt").map(str.strip).collect()
reviews = sc.textFile("reviews.jsonl", 3).map(json.loads)


def tidy(text):
    return " ".join(word.strip(".,!").lower() for word in text.split())


def complaints_in(text):
    found = {phrase for phrase in phrases if phrase in text}
    return sorted(found)


texts = reviews.filter(lambda review: review["verified"]).map(lambda review: (review["hotel"], tidy(review["text"])))
critical = texts.filter(lambda pair: any(phrase in pair[1] for phrase in phrases))
raised = critical.map(lambda pair: (pair[0], complaints_in(pair[1])))
counts = (
    raised.flatMap(lambda pair: [((pair[0], phrase), 1) for phrase in pair[1]])
    .reduceByKey(add)
    .map(lambda entry: (*entry[0], entry[1]))
)

for row in sorted(counts.collect(), key=str):
    print(tuple(row))
