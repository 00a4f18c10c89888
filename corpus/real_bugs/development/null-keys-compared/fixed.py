"""Compares a warehouse's stock book with the auditors' count."""
from pyspark.sql import SparkSession

KEYS = ["part", "batch"]
TOLERANCE = 2

spark = SparkSession.builder.appName("stock-audit").getOrCreate()
spark.read.csv("book.csv", header=True, schema="part string, batch string, units int, written_off boolean").createOrReplaceTempView("book")
spark.read.csv("counted.csv", header=True, schema="part string, batch string, shelf int, units int").createOrReplaceTempView("counted")

condition = " AND ".join(f"b.{key} <=> c.{key}" for key in KEYS)
findings = spark.sql(f"""
    WITH b AS (SELECT part, batch, units FROM book WHERE NOT written_off),
         c AS (SELECT part, batch, SUM(units) AS units FROM counted GROUP BY part, batch)
    SELECT COALESCE(b.part, c.part) AS part,
           COALESCE(b.batch, c.batch) AS batch,
           b.units AS booked,
           c.units AS found,
           CASE WHEN c.part IS NULL THEN 'not counted'
                WHEN b.part IS NULL THEN 'not booked'
                WHEN ABS(b.units - c.units) > {TOLERANCE} THEN 'differs'
                ELSE 'agrees' END AS finding
    FROM b
    FULL OUTER JOIN c ON {condition}
""")

for row in sorted(findings.collect(), key=str):
    print(tuple(row))
