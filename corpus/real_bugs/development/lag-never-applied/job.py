"""How strongly the level of each well follows the rain, at delays of a few days."""
import numpy as np
from pyspark import SparkContext

DELAYS = range(4)

sc = SparkContext.getOrCreate()


def standardise(series):
    return (series - series.mean()) / series.std()


def parse(line):
    well, *levels = line.split(";")
    return well, np.array([float(level) for level in levels])


rain = standardise(np.array(sc.textFile("rain.txt").map(float).collect()))
wells = sc.textFile("levels.txt").map(parse).filter(lambda well: np.ptp(well[1]) > 0).mapValues(standardise).cache()


def response(delay):
    strengths = wells.mapValues(lambda levels: float(np.mean(levels * rain)))
    return strengths.map(lambda pair: (pair[0], delay, round(pair[1], 3)))


responses = sc.union([response(delay) for delay in DELAYS])

for row in sorted(responses.collect()):
    print(row)
