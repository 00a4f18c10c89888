"""The share of each library's new cardholders who borrow in their second week."""
from pyspark.sql import SparkSession, functions as F

spark = SparkSession.builder.appName("new-cardholders").getOrCreate()
cards = spark.read.csv("cards.csv", header=True, schema="card string, branch string, issued date")
visits = spark.read.csv("visits.csv", header=True, schema="holder string, day date, borrowed int")


def between_days(first, last):
    return (F.col("card") == F.col("holder")) & F.datediff("day", "issued").between(first, last)


def second_week(cohort, activity, early_users=False):
    loans = activity.filter(F.col("borrowed") > 0).select("holder", "day").distinct()
    cohort = cohort.join(loans, between_days(1, 6)).select("card", "branch", "issued").distinct()
    followed = cohort.join(loans, between_days(7, 13), "left")
    each = followed.groupBy("branch", "card").agg(F.max(F.col("day").isNotNull().cast("int")).alias("back"))
    return each.groupBy("branch").agg(F.count("*").alias("cardholders"), F.round(F.avg("back"), 2).alias("share"))


spring = cards.filter(F.month("issued") == 4)
retention = second_week(spring, visits)

for row in sorted(retention.collect(), key=str):
    print(tuple(row))
