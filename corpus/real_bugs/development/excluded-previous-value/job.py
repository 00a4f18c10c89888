"""Month-on-month growth in each trade's turnover, from shops that answered in both months."""
from pyspark.sql import SparkSession, Window, functions as F

MIN_PAIRS = 3

spark = SparkSession.builder.appName("turnover-growth").getOrCreate()
returns = spark.read.csv("returns.csv", header=True, schema="shop string, month int, turnover int, queried boolean")
shops = spark.read.csv("shops.csv", header=True)

by_month = Window.partitionBy("shop").orderBy("month")
paired = (
    returns.join(shops, "shop")
    .withColumn("usable", ~F.col("queried"))
    .withColumn("previous", F.lag("turnover").over(by_month))
    .withColumn("previous_usable", F.lag("usable").over(by_month))
)
growth = (
    paired.filter(F.col("usable"))
    .groupBy("trade", "month")
    .agg(
        F.expr("sum(CASE WHEN previous IS NOT NULL THEN turnover END)").alias("now"),
        F.sum("previous").alias("before"),
        F.count("previous").alias("pairs"),
    )
    .filter(F.col("pairs") >= MIN_PAIRS)
    .select("trade", "month", "pairs", F.round(F.col("now") / F.col("before"), 3).alias("growth"))
)

for row in sorted(growth.collect(), key=str):
    print(tuple(row))
