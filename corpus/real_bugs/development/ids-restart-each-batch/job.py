"""Gives each library borrower a pseudonym, shard by shard, and totals the loans under each."""
from pyspark.sql import SparkSession, functions as F

SHARDS = 3

spark = SparkSession.builder.appName("borrower-pseudonyms").getOrCreate()
loans = spark.read.csv("loans.csv", header=True, inferSchema=True)
loans = loans.filter(F.col("days") > 0).withColumn("shard", F.col("card") % SHARDS)


def profiles(shard):
    borrowers = (
        loans.filter(F.col("shard") == shard)
        .groupBy("card")
        .agg(F.count("*").alias("loans"), F.max("days").alias("longest"))
        .orderBy("card")
    )
    return borrowers.withColumn("pseudonym", F.monotonically_increasing_id())


batches = [profiles(shard).localCheckpoint() for shard in range(SHARDS)]
everyone = batches[0]
for batch in batches[1:]:
    everyone = everyone.unionByName(batch)

release = everyone.groupBy("pseudonym").agg(
    F.countDistinct("card").alias("holders"),
    F.sum("loans").alias("loans"),
    F.max("longest").alias("longest"),
)

for row in sorted(release.collect(), key=str):
    print(tuple(row))
