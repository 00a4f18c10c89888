"""Pages that each person printed on each floor, from the print servers' logs."""
from pyspark.sql import SparkSession

spark = SparkSession.builder.appName("print-usage").getOrCreate()
spark.read.json("jobs.jsonl", schema="job int, owner string, printer string, pages int, copies int, outcome string").createOrReplaceTempView("jobs")
spark.read.csv("printers.csv", header=True, schema="printer string, floor int").createOrReplaceTempView("printers")


def person_of(owner):
    account = owner.partition("?")[0]
    names = [part.removeprefix("user:") for part in account.split(";") if part.startswith("user:")]
    return names[-1] if names else account


spark.udf.register("person_of", person_of)

spark.sql("""
    SELECT person_of(j.owner) AS person, p.floor, j.pages * j.copies AS sheets
    FROM jobs j JOIN printers p ON p.printer = j.printer
    WHERE j.outcome = 'printed'
""").createOrReplaceTempView("printed")

usage = spark.sql("""
    SELECT person, floor, count(*) AS jobs, sum(sheets) AS sheets
    FROM printed
    GROUP BY person, floor
""")

for row in sorted(usage.collect(), key=str):
    print(tuple(row))
