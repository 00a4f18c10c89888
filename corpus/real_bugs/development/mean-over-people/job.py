"""The mean grade of the routes that each climbing wall's app proposed to its members."""
from pyspark.sql import SparkSession, functions as F

spark = SparkSession.builder.appName("proposed-routes").getOrCreate()
proposals = spark.read.csv("proposals.csv", header=True, schema="wall string, member string, route string, dismissed boolean")
votes = spark.read.csv("votes.csv", header=True, schema="route string, grade int")

grades = votes.filter(F.col("grade").between(1, 9)).groupBy("route").agg(F.avg("grade").alias("grade"))
offered = proposals.filter(~F.col("dismissed")).dropDuplicates(["wall", "member", "route"])

sizes = offered.groupBy("wall").agg(F.countDistinct("member").alias("n"))
weighted = (
    offered.groupBy("wall", "route")
    .count()
    .join(grades, "route")
    .groupBy("wall")
    .agg(F.sum(F.col("count") * F.col("grade")).alias("total"), F.count("route").alias("routes"))
)
summary = weighted.join(sizes, "wall").select(
    "wall",
    "routes",
    F.round(F.col("total") / F.col("n"), 2).alias("mean_grade"),
)

for row in sorted(summary.collect(), key=str):
    print(tuple(row))
