"""How many new members of a climbing wall come back in their second week, by segment."""
from pyspark.sql import SparkSession, Window, functions as F

SLICES = ["segment"]

spark = SparkSession.builder.appName("second-week").getOrCreate()
days = spark.read.csv("member_days.csv", header=True, schema="member string, day date, segment string, is_new int, climbs int")

active = days.filter(F.col("climbs") > 0).select("member", F.col("day").alias("seen")).distinct()

ahead = Window.partitionBy("member", *SLICES).orderBy("day").rowsBetween(0, 13)
profiles = days.select("member", "day", "is_new", *SLICES)
for name in SLICES:
    profiles = profiles.withColumn(name, F.last(name, ignorenulls=True).over(ahead))
starters = profiles.filter(F.col("is_new") == 1)

followed = starters.join(active, "member", "left").withColumn("back", F.datediff("seen", "day").between(7, 13))
retention = (
    followed.groupBy(*SLICES)
    .agg(F.countDistinct("member").alias("joined"), F.countDistinct(F.when(F.col("back"), F.col("member"))).alias("returned"))
    .withColumn("share", F.round(F.col("returned") / F.col("joined"), 2))
)

for row in sorted(retention.collect(), key=str):
    print(tuple(row))
