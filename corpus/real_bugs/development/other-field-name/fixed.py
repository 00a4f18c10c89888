"""How many recipes need each product, as an ingredient or as a garnish."""
import json
from operator import add

from pyspark import SparkContext

STAPLES = {"salt", "water"}

sc = SparkContext.getOrCreate()
recipes = sc.textFile("recipes.jsonl", 2).map(json.loads)


def products(entries, field="product"):
    for entry in entries:
        if field in entry:
            yield entry[field].strip().lower()


def needs(recipe):
    found = set(products(recipe["ingredients"]))
    for note in recipe.get("notes", []):
        if note["kind"] == "garnish":
            found.update(products([note], "text"))
    return found - STAPLES


usage = (
    recipes.filter(lambda recipe: recipe["published"])
    .flatMap(needs)
    .map(lambda product: (product, 1))
    .reduceByKey(add)
)

for row in sorted(usage.collect(), key=str):
    print(tuple(row))
