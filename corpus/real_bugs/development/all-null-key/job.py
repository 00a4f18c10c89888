"""Gifts to the food bank by donor, from the web shop and from paper slips."""
from pyspark.sql import SparkSession, functions as F

YEAR = 2025

spark = SparkSession.builder.appName("donors").getOrCreate()
gifts = spark.read.csv("gifts.csv", header=True, schema="gift int, received date, cents int, refunded boolean")
web = spark.read.csv("web.csv", header=True, schema="gift int, member string, email string, name string")
slips = spark.read.csv("slips.csv", header=True, schema="gift int, member string, email string, name string")

member = F.coalesce(web.member, slips.member)
email = F.coalesce(web.email, slips.email)
identity = (
    F.when(member.isNotNull(), F.concat(F.lit("member:"), member))
    .when(email.isNotNull(), F.concat(F.lit("email:"), email))
    .otherwise(F.concat(F.lit("name:"), F.coalesce(web.name, slips.name)))
)

kept = (
    gifts.filter((F.year("received") == YEAR) & ~F.col("refunded"))
    .join(web, "gift", "left")
    .join(slips, "gift", "left")
    .withColumn("donor", F.substring(F.md5(F.upper(identity)), 1, 10))
)
donors = kept.groupBy("donor").agg(
    F.count("*").alias("gifts"),
    F.round(F.sum("cents") / 100, 2).alias("given"),
    F.max("received").alias("latest"),
)

for row in sorted(donors.collect(), key=str):
    print(tuple(row))
