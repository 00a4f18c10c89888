"""How unfamiliar each title that the library suggests is to its readers, in bits."""
from pyspark.sql import SparkSession, functions as F

spark = SparkSession.builder.appName("title-rarity").getOrCreate()
loans = spark.read.csv("loans.csv", header=True, schema="reader string, title string, days int")
suggestions = spark.read.csv("suggestions.csv", header=True, schema="reader string, title string, week int, shown boolean")
titles = spark.read.csv("titles.csv", header=True, schema="title string, shelf string")

read = loans.filter(F.col("days") > 1).select("reader", "title").distinct()
readers = read.agg(F.countDistinct("reader").alias("readers"))
suggested = suggestions.filter("shown").groupBy("title").agg(F.count("reader").alias("suggested"))

scores = (
    read.groupBy("title")
    .agg(F.count("*").alias("borrowers"))
    .join(suggested, "title")
    .crossJoin(readers)
    .withColumn("rarity", -F.log2(F.col("borrowers") / F.col("readers")))
)
report = scores.join(titles, "title").select(
    "shelf",
    "title",
    "borrowers",
    "suggested",
    F.round("rarity", 3).alias("rarity"),
)

for row in sorted(report.collect(), key=str):
    print(tuple(row))
