"""How often two ingredients go into the same step of a recipe."""
import json
from itertools import combinations
from operator import add

from pyspark import SparkContext

MIN_TOGETHER = 2

sc = SparkContext.getOrCreate()
recipes = sc.textFile("recipes.jsonl", 3).map(json.loads)


def ingredients(step):
    found, stack = set(), list(step["children"])
    while stack:
        node = stack.pop()
        if "ingredient" in node["roles"] and "measured" not in node["roles"]:
            found.add(node["text"].lower())
        else:
            stack.extend(node["children"])
    return sorted(found)


together = (
    recipes.filter(lambda recipe: recipe["published"])
    .flatMap(lambda recipe: recipe["steps"])
    .map(ingredients)
    .flatMap(lambda names: combinations(names, 2))
    .map(lambda pair: (pair, 1))
    .reduceByKey(add)
    .filter(lambda entry: entry[1] >= MIN_TOGETHER)
    .map(lambda entry: (*entry[0], entry[1]))
)

for row in sorted(together.collect(), key=str):
    print(tuple(row))
