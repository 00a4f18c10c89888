"""The languages that each tour guide offers, without the form's placeholder answers."""
from pyspark.sql import SparkSession, functions as F

PLACEHOLDERS = ["n/a", "other", "tbc"]

spark = SparkSession.builder.appName("tour-guides").getOrCreate()
guides = spark.read.json("guides.jsonl", schema="guide string, town string, licensed boolean, languages array<string>")


def cleaned(frame, column, unwanted):
    listed = ", ".join(f"'{value}'" for value in unwanted)
    return frame.withColumn(column, F.expr(f"array_except({column}, array({listed}))"))


working = guides.filter("licensed").withColumn("languages", F.transform("languages", lambda name: F.lower(F.trim(name))))
directory = cleaned(working, "languages", PLACEHOLDERS).select(
    "guide",
    F.initcap("town").alias("town"),
    F.array_sort("languages").alias("languages"),
    (F.size("languages") >= 3).alias("polyglot"),
)

for row in sorted(directory.collect(), key=str):
    print(tuple(row))
