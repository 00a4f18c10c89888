"""Hours that hire scooters stood in each zone, by the day on which they were parked."""
from datetime import date, timedelta

from pyspark.sql import SparkSession, Window, functions as F

FIRST_DAY, LAST_DAY = date(2025, 9, 1), date(2025, 9, 7)
LOST_AFTER = timedelta(days=4)

spark = SparkSession.builder.appName("scooter-zones").config("spark.sql.session.timeZone", "UTC").getOrCreate()
parkings = spark.read.csv("parkings.csv", header=True, schema="scooter string, parked timestamp, dock string")
docks = spark.read.csv("docks.csv", header=True)

in_order = Window.partitionBy("scooter").orderBy("parked")
stays = (
    parkings.withColumn("day", F.to_date("parked"))
    .where(F.col("day").between(FIRST_DAY, LAST_DAY))
    .withColumn("moved", F.lead("parked").over(in_order))
    .withColumn("moved", F.when(F.col("moved").isNull(), F.lit(LAST_DAY).cast("timestamp")).otherwise(F.col("moved")))
    .withColumn("seconds", F.col("moved").cast("long") - F.col("parked").cast("long"))
    .withColumn("seconds", F.when(F.col("seconds") <= LOST_AFTER.total_seconds(), F.col("seconds")).otherwise(0))
)
standing = (
    stays.join(docks, "dock")
    .groupBy("zone", "day")
    .agg(F.count("*").alias("parkings"), F.round(F.sum("seconds") / 3600, 1).alias("hours"))
)

for row in sorted(standing.collect(), key=str):
    print(tuple(row))
