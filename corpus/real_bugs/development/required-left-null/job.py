"""The reference table of power stations, conformed to the published schema."""
from pyspark.sql import SparkSession, functions as F

SCHEMA = ["station", "region", "fuel", "ownership", "megawatts", "closure_year"]
MIN_KILOWATTS = 500

spark = SparkSession.builder.appName("station-reference").getOrCreate()
upload = spark.read.csv("stations.csv", header=True, schema="station string, node string, fuel string, ownership string, kilowatts int")
nodes = spark.read.csv("nodes.csv", header=True, schema="node string, region string")

stations = (
    upload.filter(F.col("kilowatts") >= MIN_KILOWATTS)
    .withColumn("node", F.upper("node"))
    .join(nodes, "node")
    .withColumn("megawatts", F.round(F.col("kilowatts") / 1000, 1))
)

to_add = {}
for name in SCHEMA:
    if name not in stations.columns:
        to_add[name] = F.lit(None).cast("string")

stations = stations.withColumns(to_add)
reference = stations.select(SCHEMA).distinct()

for row in sorted(reference.collect(), key=str):
    print(tuple(row))
