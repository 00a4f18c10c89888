"""Ferry passengers by pier and kind of ticket, as a moving average over a few days."""
from pyspark.sql import SparkSession, Window, functions as F

SLICES = ["ticket"]
DAYS = 3

spark = SparkSession.builder.appName("ferry-trend").getOrCreate()
sailings = spark.read.csv("sailings.csv", header=True, schema="day date, pier string, ticket string, boarded int, cancelled boolean")


def daily(frame, slices):
    return frame.groupBy("day", "pier", *slices).agg(F.sum("boarded").alias("passengers"))


def smoothed(frame, column, slices, look_back):
    recent = Window.partitionBy("pier").orderBy("day").rowsBetween(-look_back, 0)
    return frame.withColumn("mean", F.avg(column).over(recent)).drop(column).withColumnRenamed("mean", column)


totals = daily(sailings.filter(~F.col("cancelled")), SLICES)
trend = (
    smoothed(totals, "passengers", SLICES, DAYS - 1)
    .filter(F.dayofmonth("day") >= DAYS)
    .withColumn("passengers", F.round("passengers", 1))
)

for row in sorted(trend.collect(), key=str):
    print(tuple(row))
