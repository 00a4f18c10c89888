"""How far each orchard's most unusual apple lies from the typical one, in standard deviations."""
import numpy as np
from pyspark import SparkContext

COMPONENTS = 3

sc = SparkContext.getOrCreate()


def parse(line):
    orchard, *measures = line.split()
    return orchard, np.array([float(measure) for measure in measures])


apples = sc.textFile("apples.txt").map(parse).filter(lambda apple: apple[1].min() > 0).cache()
count = apples.count()
centre = apples.values().reduce(lambda a, b: a + b) / count
centred = apples.mapValues(lambda measures: measures - centre)
covariance = centred.values().map(lambda offset: np.outer(offset, offset)).reduce(lambda a, b: a + b) / (count - 1)

strengths, axes = np.linalg.eigh(covariance)
leading = np.argsort(-strengths)[:COMPONENTS]
projection = np.diag(1 / np.sqrt(strengths[leading])) @ axes[:, leading].T
scores = centred.mapValues(lambda offset: projection @ offset)

extremes = scores.mapValues(lambda score: round(float(np.linalg.norm(score)), 3)).reduceByKey(max)

for row in sorted(extremes.collect()):
    print(row)
