"""Daily summary of the hourly readings of each cold store."""
from pyspark.sql import SparkSession, functions as F

LIMIT_C = -15

spark = SparkSession.builder.appName("cold-stores").getOrCreate()
feed = spark.read.csv("readings.csv", header=True, schema="store string, taken string, celsius double, door_open boolean")
stores = spark.read.csv("stores.csv", header=True, schema="store string, site string, in_service boolean")

derived = {
    "reading_id": F.sha2(F.concat_ws("_", "store", "taken"), 256),
    "day": F.to_date("taken"),
}
readings = feed.withColumns(derived).dropDuplicates(["reading_id"])

daily = (
    readings.filter(F.col("celsius").isNotNull())
    .join(stores.filter("in_service"), "store")
    .groupBy("site", "store", "day")
    .agg(
        F.count("reading_id").alias("readings"),
        F.round(F.avg("celsius"), 2).alias("mean_c"),
        F.count_if((F.col("celsius") > LIMIT_C) & ~F.col("door_open")).alias("breaches"),
    )
)

for row in sorted(daily.collect(), key=str):
    print(tuple(row))
