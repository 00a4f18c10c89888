"""How many of last spring's club members renewed, for clubs that filed both returns."""
from pyspark.sql import SparkSession, functions as F

START, END = "2023-04", "2024-04"

spark = SparkSession.builder.appName("club-renewals").getOrCreate()
returns = spark.read.csv("returns.csv", header=True, schema="club string, period string, complete boolean")
members = spark.read.csv("members.csv", header=True, schema="club string, member string, period string, age int")

filed = returns.filter(F.col("complete") & F.col("period").isin(START, END)).select("club")
filings = filed.join(filed.groupBy("club").count(), on="club")
comparable = filings.filter(F.col("count") == 2).drop("count")

before = members.filter(F.col("period") == START).join(comparable, "club")
after = members.filter(F.col("period") == END).select("club", "member", F.lit(1).alias("stayed"))
retention = (
    before.join(after, ["club", "member"], "left")
    .fillna(0, subset=["stayed"])
    .groupBy("club")
    .agg(
        F.sum("stayed").alias("renewed"),
        F.round(F.avg("stayed"), 2).alias("share"),
        F.round(F.avg("age"), 1).alias("mean_age"),
    )
)

for row in sorted(retention.collect(), key=str):
    print(tuple(row))
