"""Which museum catalogue records differ from the copy that was last published."""
from pyspark.sql import SparkSession, functions as F

FIELDS = ["item", "gallery", "maker", "year"]
REQUIRED = ["gallery", "maker"]

spark = SparkSession.builder.appName("catalogue-changes").getOrCreate()
drafts = spark.read.csv("drafts.csv", header=True)
published = spark.read.csv("published.csv", header=True, schema="item string, published_hash string")


def with_hash(frame):
    return frame.withColumn("hash", F.md5(F.concat_ws("|", *FIELDS)))


records = drafts.filter(F.col("on_loan") == "no")
records = records.withColumn("maker", F.trim("maker"))
records = records.withColumns({name: F.coalesce(name, F.lit("Unknown")) for name in REQUIRED})
records = with_hash(records)

changes = records.join(published, "item", "left").select(
    *FIELDS,
    F.when(F.col("published_hash").isNull(), "new")
    .when(F.col("published_hash") != F.col("hash"), "updated")
    .otherwise("same")
    .alias("change"),
)

for row in sorted(changes.collect(), key=str):
    print(tuple(row))
