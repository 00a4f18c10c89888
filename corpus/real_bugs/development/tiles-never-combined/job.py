"""Mean soil moisture along each row of a field on each day, from a drone's image tiles."""
import json

from pyspark import SparkContext

NO_DATA = -1
MAX_BLUR = 0.8

sc = SparkContext.getOrCreate()
tiles = sc.textFile("tiles.jsonl", 3).map(json.loads)


def row_totals(tile):
    totals = []
    for offset, cells in enumerate(tile["cells"]):
        values = [cell * tile["gain"] for cell in cells if cell != NO_DATA]
        if values:
            totals.append(((tile["day"], tile["top"] + offset), (len(values), sum(values), max(values))))
    return totals


def finish(entry):
    (day, row), (cells, total, wettest) = entry
    return day, row, cells, round(total / cells, 2), wettest


profile = (
    tiles.filter(lambda tile: tile["blur"] <= MAX_BLUR)
    .flatMap(row_totals)
    .map(finish)
)

for row in sorted(profile.collect(), key=str):
    print(tuple(row))
