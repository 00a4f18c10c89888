"""Maps the titles in one country's shop to the publisher's own game numbers."""
import json

from pyspark import SparkContext

COUNTRY = "de"

sc = SparkContext.getOrCreate()


def listing_of(game, shop):
    if shop not in game["listings"]:
        return None
    return game["listings"][shop]["title"].strip(), game["number"]


def newer(one, other):
    return one if one["revision"] > other["revision"] else other


games = (
    sc.textFile("games.jsonl")
    .map(json.loads)
    .keyBy(lambda game: game["number"])
    .reduceByKey(newer)
    .values()
    .filter(lambda game: not game["withdrawn"])
)
titles = (
    games.map(lambda game: listing_of(game, COUNTRY + "shop"))
    .filter(lambda pair: pair is not None)
)

for row in sorted(titles.collect()):
    print(row)
