"""The entries accepted for a flower show, after the checks of form and the show's own rules."""
from pyspark.sql import SparkSession, functions as F

spark = SparkSession.builder.appName("flower-show").getOrCreate()
entries = spark.read.csv("entries.csv", header=True, schema="entry int, grower string, category string, stems string, fee_paid boolean")
categories = spark.read.csv("categories.csv", header=True, schema="category string, tent string, open boolean")
findings = spark.read.json("form_findings.jsonl", schema="entry int, scope string, level string")

typed = entries.withColumn("stems", F.col("stems").try_cast("int")).withColumn("grower", F.initcap(F.trim("grower")))
notices = findings.filter(F.col("level") == "notice").groupBy("entry").agg(F.count("*").alias("notices"))


def apply_rules(frame):
    return frame.join(categories, "category").filter(F.col("open") & F.col("fee_paid"))


refused = findings.filter((F.col("scope") == "entry") & (F.col("level") != "notice"))
passed = apply_rules(typed).join(refused, "entry", "anti")
accepted = (
    passed.join(notices, "entry", "left")
    .fillna({"notices": 0})
    .select("entry", "grower", "tent", "category", "stems", "notices")
)

for row in sorted(accepted.collect(), key=str):
    print(tuple(row))
