"""Messages that tell each carrier which parcels are ready, in batches or one at a time."""
from pyspark.sql import SparkSession, functions as F

BATCHED = {"standard": True, "express": False}

spark = SparkSession.builder.appName("carrier-messages").getOrCreate()
parcels = spark.read.csv("parcels.csv", header=True, schema="parcel string, dock string, service string, grams int, state string")
docks = spark.read.csv("docks.csv", header=True)


def messages(frame, batched):
    item = F.struct(F.col("parcel").alias("ref"), (F.col("grams") / 1000).alias("kg"))
    if batched:
        bodies = frame.groupBy("carrier", "dock").agg(F.sort_array(F.collect_list(item)).alias("parcels"))
    else:
        bodies = frame.select("carrier", "dock", item.alias("parcels"))
    return bodies.select("carrier", F.to_json(F.struct("dock", "parcels")).alias("payload"))


ready = parcels.filter(F.col("state") == "packed").join(docks, "dock")
standard, express = (
    messages(ready.filter(F.col("service") == service), batched).withColumn("service", F.lit(service))
    for service, batched in BATCHED.items()
)
outbox = standard.unionByName(express)

for row in sorted(outbox.collect()):
    print(tuple(row))
