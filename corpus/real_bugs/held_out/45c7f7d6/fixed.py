"""Batches baked in each oven, with their mean time and temperature."""
import json

from pyspark import SparkContext

MEASURES = ("minutes", "celsius")

sc = SparkContext.getOrCreate()
shifts = sc.textFile("shifts.jsonl", 2).map(json.loads)


def batches(shift):
    for batch in shift["batches"]:
        figures = {name: (batch.get(name), 1) for name in MEASURES}
        yield (shift["oven"], batch["loaf"]), {"batches": 1, **figures}


def combine(known, new):
    merged = {"batches": known["batches"] + new["batches"]}
    for name in MEASURES:
        known_mean, known_n = known[name]
        mean, n = new[name]
        if mean is None:
            mean, n = known_mean, known_n
        elif known_mean is not None:
            mean = (mean * n + known_mean * known_n) / (n + known_n)
            n += known_n
        merged[name] = (mean, n)
    return merged


def as_row(entry):
    (oven, loaf), figures = entry
    means = [figures[name][0] for name in MEASURES]
    return (oven, loaf, figures["batches"], *(mean and round(mean, 3) for mean in means))


report = (
    shifts.filter(lambda shift: not shift["cleaning"])
    .flatMap(batches)
    .reduceByKey(combine)
    .map(as_row)
)

for row in sorted(report.collect(), key=str):
    print(tuple(row))
