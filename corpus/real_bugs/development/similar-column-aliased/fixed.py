"""Staffing of each licensed nursery, from its latest annual return."""
from pyspark.sql import SparkSession, Window, functions as F

spark = SparkSession.builder.appName("nursery-staffing").getOrCreate()
answers = spark.read.csv("returns.csv", header=True, inferSchema=True)
register = spark.read.csv("register.csv", header=True, schema="nursery string, borough string, rooms int, licensed boolean")

returns = answers.select(
    F.col("setting_reference").alias("nursery"),
    F.col("q9_how_many_people_work_on_a_weekday").alias("staff"),
    F.col("q11_how_many_agency_workers").alias("agency"),
    "year",
)
newest_first = Window.partitionBy("nursery").orderBy(F.desc("year"))
latest = returns.withColumn("n", F.row_number().over(newest_first)).filter("n = 1").drop("n")

staffing = (
    register.filter("licensed")
    .join(latest, "nursery")
    .withColumn("headcount", F.col("staff") + F.coalesce("agency", F.lit(0)))
    .withColumn("per_room", F.round(F.col("headcount") / F.col("rooms"), 1))
    .select("nursery", "borough", "year", "headcount", "per_room")
)

for row in sorted(staffing.collect(), key=str):
    print(tuple(row))
