"""How many different editions each library branch holds, beside its number of copies."""
from pyspark.sql import SparkSession, functions as F

EDITION = ["title", "printed", "translator"]

spark = SparkSession.builder.appName("branch-editions").getOrCreate()
copies = spark.read.csv("copies.csv", header=True)
branches = spark.read.csv("branches.csv", header=True)

shelved = (
    copies.filter(F.col("state") != "withdrawn")
    .withColumn("title", F.lower(F.trim("title")))
    .withColumn("printed", F.col("printed").cast("int"))
)
holdings = shelved.groupBy("branch_id").agg(
    F.count("*").alias("copies"),
    F.countDistinct(*EDITION).alias("editions"),
)
report = (
    branches.join(holdings, "branch_id", "left")
    .fillna(0, ["copies", "editions"])
    .select("branch", "copies", "editions")
)

for row in sorted(report.collect()):
    print(tuple(row))
