"""Parcels pulled off the belt at each depot, by the first check that they failed."""
from pyspark.sql import SparkSession, functions as F

CHECKS = [
    ("no postcode", "postcode IS NULL"),
    ("unpaid", "postage = 0"),
    ("too long", "length_cm > 120"),
    ("overweight", "grams > 20000"),
]

spark = SparkSession.builder.appName("belt-checks").getOrCreate()
parcels = spark.read.csv("parcels.csv", header=True, inferSchema=True)


def first_failure(checks):
    return F.coalesce(*[F.when(F.expr(rule), step) for step, (_, rule) in enumerate(checks, 1)])


def legend(checks):
    rows = [(step, reason) for step, (reason, _) in enumerate(checks)]
    return spark.createDataFrame(rows, "step int, reason string")


pulled = parcels.withColumn("step", first_failure(CHECKS)).filter(F.col("step").isNotNull())
report = (
    pulled.join(legend(CHECKS), "step")
    .groupBy("depot", "reason")
    .agg(F.count("*").alias("parcels"), F.max("grams").alias("heaviest"))
)

for row in sorted(report.collect(), key=str):
    print(tuple(row))
