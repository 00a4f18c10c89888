"""A choir's sheet music, flattened for a spreadsheet."""
from pyspark.sql import SparkSession, functions as F

LIST_MARK = "|"
MIN_COPIES = 5

spark = SparkSession.builder.appName("sheet-music").getOrCreate()
scores = spark.read.json("scores.jsonl")
shelves = spark.read.csv("shelves.csv", header=True)


def flattened(name):
    bare = F.regexp_replace(F.col(name).cast("string"), r'^\[|\]$|"', "")
    return F.regexp_replace(bare, ",", LIST_MARK).alias(name)


stock = (
    scores.where(F.col("copies") - F.col("on_loan") >= MIN_COPIES)
    .join(shelves, "shelf")
    .select("number", "title", "composer", F.array_join("voices", LIST_MARK).alias("voices"), "room")
)
sheet = stock.select("number", *[flattened(name) for name in stock.columns[1:]])

for row in sorted(sheet.collect(), key=str):
    print(tuple(row))
