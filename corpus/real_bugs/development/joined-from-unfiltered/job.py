"""Farm insurance policies whose yearly review is late."""
from pyspark.sql import SparkSession, functions as F

TODAY = "2024-09-30"

spark = SparkSession.builder.appName("late-reviews").getOrCreate()
policies = spark.read.csv("policies.csv", header=True, schema="policy string, product_id int, broker string, status string, opened date")
products = spark.read.csv("products.csv", header=True, schema="id int, product string")
links = spark.read.csv("links.csv", header=True).filter("relation IN ('rider', 'merged')")
events = spark.read.csv("events.csv", header=True, schema="policy string, event string, day date")

live = policies.filter("status = 'live'")
standalone = live.join(links, live.policy == links.child, "left").filter("relation IS NULL")
described = live.join(products, standalone.product_id == products.id, "left")
reviews = events.filter("event = 'review'").groupBy("policy").agg(F.max("day").alias("reviewed"))

late = (
    described.join(reviews, "policy", "left")
    .withColumn("due", F.date_add(F.coalesce("reviewed", "opened"), 365))
    .withColumn("days_late", F.datediff(F.lit(TODAY), "due"))
    .filter("days_late > 0")
    .select("policy", "product", "broker", "days_late")
)

for row in sorted(late.collect(), key=str):
    print(tuple(row))
