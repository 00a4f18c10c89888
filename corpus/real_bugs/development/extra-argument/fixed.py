"""Picks the few appliances that explain a building's load, by greedy coordinate descent."""
import numpy as np
from pyspark import SparkContext

PENALTY = 4.0
ROUNDS = 3

sc = SparkContext.getOrCreate()
load = np.array(sc.textFile("load.txt").map(float).collect())


def parse(line):
    name, *draws = line.split(",")
    return name, np.array([float(draw) for draw in draws])


def best_weight(profile, residual, weight, penalty):
    energy = float(profile @ profile)
    pull = float(profile @ residual) + energy * weight
    return max(pull - penalty, 0.0) / energy


profiles = sc.textFile("profiles.csv").map(parse).filter(lambda item: item[1].any()).cache()
weights, residual = {}, load
for _ in range(ROUNDS):
    proposals = profiles.map(lambda item: (item[0], best_weight(item[1], residual, weights.get(item[0], 0.0), PENALTY), item[1]))
    name, weight, profile = proposals.max(key=lambda proposal: abs(proposal[1] - weights.get(proposal[0], 0.0)))
    residual = residual - (weight - weights.get(name, 0.0)) * profile
    weights[name] = weight

usage = profiles.filter(lambda item: weights.get(item[0], 0.0) > 0).map(lambda item: (item[0], round(weights[item[0]] * float(item[1].sum()), 2)))

for row in sorted(usage.collect()):
    print(row)
