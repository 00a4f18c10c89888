"""The catch landed by each boat, from the log entries whose weight is a number."""
from pyspark.sql import SparkSession, functions as F

spark = SparkSession.builder.appName("landings").getOrCreate()
landings = spark.read.csv("landings.csv", header=True)
boats = spark.read.csv("boats.csv", header=True)


def type_name(text):
    if text is None:
        return "null"
    if text.isdigit():
        return "int"
    if text.replace(".", "", 1).isdigit():
        return "float"
    return "string"


def has_type(column, wanted):
    return F.udf(lambda text: type_name(text) == wanted, "boolean")(column)


entries = landings.withColumn("weight", F.trim("weight"))
weighed = entries.filter(has_type("weight", "int") | has_type("weight", "float"))
catch = (
    weighed.groupBy("boat")
    .agg(F.count("*").alias("landings"), F.sum(F.col("weight").try_cast("double")).alias("kilos"))
    .join(boats, "boat")
    .select("boat", "harbour", "landings", "kilos")
)

for row in sorted(catch.collect(), key=str):
    print(tuple(row))
