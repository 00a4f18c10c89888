"""Portions served in each canteen that contained each declared allergen."""
from pyspark.sql import SparkSession, functions as F

MIN_PORTIONS = 5

spark = SparkSession.builder.appName("canteen-allergens").getOrCreate()
dishes = spark.read.json("dishes.jsonl")
servings = spark.read.csv("servings.csv", header=True, schema="canteen string, dish string, day int, portions int, staff_meal boolean")

declared = (
    dishes.filter(F.col("status") == "on-menu")
    .select("dish", F.col("course").alias("sitting"), F.col("declared").alias("allergens"))
    .filter(F.size("allergens") != 0)
    .withColumn("allergen", F.explode("allergens"))
    .drop("allergens")
)
served = servings.filter(~F.col("staff_meal") & (F.col("portions") >= MIN_PORTIONS))
exposure = (
    served.join(declared, "dish")
    .groupBy("canteen", F.upper("allergen").alias("allergen"))
    .agg(
        F.countDistinct("dish").alias("dishes"),
        F.sum("portions").alias("portions"),
        F.max("day").alias("last_day"),
    )
)

for row in sorted(exposure.collect(), key=str):
    print(tuple(row))
