"""Honey taken from each apiary in each season."""
from pyspark.sql import SparkSession, functions as F

SEASONS = [2021, 2022, 2023]
FRAME_TARE_KG = 0.4

spark = SparkSession.builder.appName("apiary-seasons").getOrCreate()
harvests = spark.read.csv("harvests.csv", header=True, schema="season int, hive string, frames int, gross_kg double, moisture int")
hives = spark.read.csv("hives.csv", header=True, schema="hive string, apiary string, since int")

all_df = None
for season in SEASONS:
    kept = hives.filter(F.col("since") <= season)
    season_df = (
        harvests.filter((F.col("season") == season) & (F.col("moisture") <= 20))
        .join(kept, "hive")
        .withColumn("net_kg", F.col("gross_kg") - F.col("frames") * FRAME_TARE_KG)
    )
    if all_df is None:
        all_df = season_df
    else:
        all_df = all_df.unionByName(season_df)

yields = all_df.groupBy("apiary", "season").agg(
    F.countDistinct("hive").alias("hives"),
    F.round(F.sum("net_kg"), 1).alias("kg"),
)

for row in sorted(yields.collect(), key=str):
    print(tuple(row))
