"""The courses to feature in each subscriber's newsletter, by their share of recent enrolments."""
from pyspark.sql import SparkSession, Window, functions as F

FEATURED = 5
PRIOR = 2

spark = SparkSession.builder.appName("newsletter").getOrCreate()
enrolments = spark.read.csv("enrolments.csv", header=True, inferSchema=True)
courses = spark.read.csv("courses.csv", header=True, inferSchema=True)
subscribers = spark.read.csv("subscribers.csv", header=True, inferSchema=True)

demand = (
    enrolments.filter(F.col("status") != "withdrawn")
    .groupBy("course")
    .agg(F.count("*").alias("learners"))
    .join(courses.filter("bookable"), "course")
)
scored = demand.withColumn(
    "score", (F.col("learners") + PRIOR) / F.sum("learners").over(Window.partitionBy())
).select("course", "score")
place = F.rank().over(Window.orderBy(F.desc("score"), "course"))
scored = scored.withColumn("place", place).filter(F.col("place") <= FEATURED).drop("place")

offers = subscribers.filter("opted_in").crossJoin(scored)
newsletters = offers.groupBy("subscriber", "language").agg(
    F.sort_array(F.collect_list("course")).alias("courses"),
    F.round(F.max("score"), 3).alias("best_score"),
)

for row in sorted(newsletters.collect(), key=str):
    print(tuple(row))
