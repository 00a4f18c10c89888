"""Each load of grain, priced by the latest moisture reading of its pit at the time of tipping."""
from pyspark.sql import SparkSession, Window, functions as F

DRY = 14.0
PRICE_PER_TONNE = 210

spark = SparkSession.builder.appName("grain-intake").getOrCreate()
loads = spark.read.csv("loads.csv", header=True, schema="load string, pit string, minute int, kg int")
readings = spark.read.csv("readings.csv", header=True, schema="pit string, minute int, seq int, moisture double, valid boolean")


def as_of(left, right, value):
    both = left.withColumn("side", F.lit(1)).unionByName(right.withColumn("side", F.lit(-1)), allowMissingColumns=True)
    order = ["minute", "seq", "side"]
    so_far = Window.partitionBy("pit").orderBy(*order).rowsBetween(Window.unboundedPreceding, Window.currentRow)
    filled = both.withColumn(value, F.last(value, ignorenulls=True).over(so_far))
    return filled.filter(F.col("side") == 1).drop("side", "seq")


tipped = as_of(loads.filter(F.col("kg") > 0), readings.filter("valid").drop("valid"), "moisture")
priced = (
    tipped.withColumn("shrink", F.greatest(F.col("moisture") - DRY, F.lit(0.0)) / 100)
    .withColumn("paid", F.round(F.col("kg") / 1000 * (1 - F.col("shrink")) * PRICE_PER_TONNE, 2))
    .select("load", "pit", "minute", "moisture", "paid")
)

for row in sorted(priced.collect(), key=str):
    print(tuple(row))
