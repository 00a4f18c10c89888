"""What each chosen shelf of the seed store holds."""
from pyspark.sql import SparkSession

SITES, ROOMS, SHELVES = "east*", "cold*", "*"

spark = SparkSession.builder.appName("seed-store").getOrCreate()
spark.read.csv("packets.csv", header=True, inferSchema=True).createOrReplaceTempView("packets")
spark.read.csv("shelves.csv", header=True).createOrReplaceTempView("shelves")


def pattern(wildcard):
    return wildcard.replace("*", ".*")


query = f"""
    SELECT site, room, label, count(DISTINCT species) AS species, sum(grams) AS grams
    FROM packets JOIN shelves USING (shelf_id)
    WHERE status != 'discarded'
        AND regexp_like(site, '^{pattern(SITES)}$')
        AND regexp_like(room, '^{pattern(ROOMS)}$')
        AND regexp_like(label, '^{pattern(SHELVES)}$')
    GROUP BY site, room, label
"""
stock = spark.sql(query)

for row in sorted(stock.collect(), key=str):
    print(tuple(row))
