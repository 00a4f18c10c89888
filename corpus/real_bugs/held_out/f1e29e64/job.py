"""Stock of firewood by kind of tree and way of drying, from the sellers' own descriptions."""
import json
import re

from pyspark import SparkContext

DRYING = {"kd": "kiln", "kiln": "kiln", "air": "air", "seasoned": "air", "green": "none"}

sc = SparkContext.getOrCreate()
adverts = sc.textFile("adverts.jsonl", 2).map(json.loads)


def without_sales_talk(text):
    return re.sub(r"\b(best|local|quality)\s+", "", text.lower())


def lots(advert):
    *trees, drying = re.split(r"[,/]+", without_sales_talk(advert["wood"]))
    for tree in trees:
        yield (tree.strip(), DRYING.get(drying.strip(), "unknown")), (1, advert["crates"] / len(trees))


on_sale = adverts.filter(lambda advert: advert["crates"] > 0)
stock = (
    on_sale.flatMap(lots)
    .reduceByKey(lambda a, b: (a[0] + b[0], a[1] + b[1]))
    .mapValues(lambda total: (total[0], round(total[1], 1)))
)

for row in sorted(stock.collect(), key=str):
    print(tuple(row))
