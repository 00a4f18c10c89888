"""Which runs of five notes occur under each chord quality, in the folk tunes."""
import json
from operator import add

from pyspark import SparkContext

WIDTH = 5
UNMARKED = "?"

sc = SparkContext.getOrCreate()


def phrases(tune):
    notes, chords = tune["notes"], tune["chords"]
    found = []
    for start in range(len(notes) - WIDTH + 1):
        middle = start + WIDTH // 2
        quality = chords[middle : middle + 1]
        if quality != UNMARKED:
            found.append((notes[start : start + WIDTH], quality))
    return found


tunes = sc.textFile("tunes.jsonl").map(json.loads).filter(lambda tune: tune["genre"] == "folk")
common = (
    tunes.flatMap(phrases)
    .map(lambda phrase: (phrase, 1))
    .reduceByKey(add)
    .filter(lambda entry: entry[1] >= 2)
    .map(lambda entry: (*entry[0], entry[1]))
)

for row in sorted(common.collect()):
    print(row)
