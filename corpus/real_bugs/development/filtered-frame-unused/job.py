"""Official results of a fell race, after the referee's amendments."""
from pyspark.sql import SparkSession, Window, functions as F

DISQUALIFIED = ["R017", "R102", "R188"]

spark = SparkSession.builder.appName("fell-race").getOrCreate()
timings = spark.read.csv("timings.csv", header=True, schema="bib string, category string, start_s int, finish_s int")
amendments = spark.read.csv("amendments.csv", header=True, schema="bib string, new_finish_s int")


def amend(frame):
    joined = frame.join(amendments, "bib", "left")
    return joined.withColumn("finish_s", F.coalesce("new_finish_s", "finish_s")).drop("new_finish_s")


edited = timings.filter(~F.col("bib").isin(DISQUALIFIED))
edited = amend(timings)

fastest_first = Window.partitionBy("category").orderBy("seconds")
results = (
    edited.filter(F.col("finish_s").isNotNull())
    .withColumn("seconds", F.col("finish_s") - F.col("start_s"))
    .withColumn("place", F.rank().over(fastest_first))
    .select("category", "place", "bib", F.round(F.col("seconds") / 60, 1).alias("minutes"))
)

for row in sorted(results.collect(), key=str):
    print(tuple(row))
