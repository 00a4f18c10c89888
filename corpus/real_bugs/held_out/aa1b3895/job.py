"""Items handed in that could be the one on each loss report, going by the words they share."""
import json

from pyspark import SparkContext

MIN_LIKENESS = 0.3

sc = SparkContext.getOrCreate()
reports = sc.textFile("reports.jsonl", 2).map(json.loads)
handed_in = sc.textFile("handed_in.jsonl", 2).map(json.loads)


def by_word(entry):
    return [((entry["station"], word), (entry["id"], entry["words"])) for word in entry["words"]]


def candidate(pair):
    (report, described), (item, seen) = pair
    likeness = len(set(described) & set(seen)) / len(set(described) | set(seen))
    return report, [(item, round(likeness, 2))]


def merge(left, right):
    known = [left[n][0] for n in range(len(left) - 1)]
    merged = list(left)
    for item, likeness in right:
        if item not in known:
            known.append(item)
            merged.append((item, likeness))
    return merged


pairs = reports.flatMap(by_word).join(handed_in.flatMap(by_word)).values()
likely = pairs.map(candidate).filter(lambda entry: entry[1][0][1] >= MIN_LIKENESS)
shortlists = likely.reduceByKey(merge).mapValues(sorted)

for row in sorted(shortlists.collect(), key=str):
    print(tuple(row))
