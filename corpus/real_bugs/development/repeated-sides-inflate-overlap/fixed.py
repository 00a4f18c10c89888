"""How many ingredients the two dishes of each set menu have in common."""
from pyspark.sql import SparkSession, functions as F

spark = SparkSession.builder.appName("set-menus").getOrCreate()
menus = spark.read.csv("menus.csv", header=True, inferSchema=True).filter(F.col("orders") >= 10)
recipes = spark.read.csv("recipes.csv", header=True, inferSchema=True).filter(F.col("grams") > 5)


def ingredients(course):
    dishes = menus.select(course).distinct()
    return dishes.join(recipes.select(F.col("dish").alias(course), "ingredient"), course)


common = (
    ingredients("first")
    .join(ingredients("second"), "ingredient")
    .groupBy("first", "second")
    .agg(F.count("ingredient").alias("shared"))
)
sizes = recipes.groupBy(F.col("dish").alias("first")).agg(F.count("*").alias("first_size"))

report = (
    menus.join(common, ["first", "second"], "left")
    .fillna({"shared": 0})
    .join(sizes, "first")
    .select("menu", "first", "second", "shared", "first_size")
)

for row in sorted(report.collect(), key=str):
    print(tuple(row))
