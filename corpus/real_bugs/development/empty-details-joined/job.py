"""Loaves baked against loaves sold in each bakery, with any details that head office keeps on it."""
from pyspark.sql import SparkSession, functions as F

spark = SparkSession.builder.appName("bakery-waste").getOrCreate()
spark.read.csv("bakes.csv", header=True, schema="shop string, day date, baked int").createOrReplaceTempView("bakes")
spark.read.csv("tills.csv", header=True, schema="shop string, day date, sold int").createOrReplaceTempView("tills")
details = spark.read.csv("details.csv", header=True, schema="branch string, detail string, setting string")


def with_details(frame):
    wide = details.groupBy("branch").pivot("detail").agg(F.max("setting"))
    wide.createOrReplaceTempView("shop_details")
    frame.createOrReplaceTempView("shop_totals")
    return spark.sql("""
        SELECT t.*, d.*
        FROM shop_totals t
        JOIN shop_details d ON t.shop = d.branch
    """).drop("branch")


totals = spark.sql("""
    SELECT b.shop, sum(b.baked) AS baked, sum(s.sold) AS sold
    FROM bakes b
    JOIN tills s ON b.shop = s.shop AND b.day = s.day
    GROUP BY b.shop
""")
waste = with_details(totals).withColumn("unsold", F.col("baked") - F.col("sold"))

for row in sorted(waste.collect(), key=str):
    print(tuple(row))
