"""Catalogue entries that may be the same book, with the first rule that pairs them."""
from pyspark.sql import SparkSession, functions as F

RULES = ["a.isbn = b.isbn", "a.title = b.title AND a.year = b.year", "a.shelfmark = b.shelfmark"]

spark = SparkSession.builder.appName("catalogue-duplicates").getOrCreate()
entries = spark.read.csv("entries.csv", header=True, schema="entry string, isbn string, title string, year int, shelfmark string, copies int")
(
    entries.where(F.col("copies") > 0)
    .withColumn("title", F.lower(F.trim("title")))
    .withColumn("isbn", F.regexp_replace("isbn", "-", ""))
    .createOrReplaceTempView("books")
)


def pairs_for(number):
    earlier = " OR ".join(f"({rule})" for rule in RULES[:number])
    fresh = f"AND NOT ({earlier})" if earlier else ""
    return f"""
        SELECT a.entry AS kept, b.entry AS duplicate, {number + 1} AS rule, a.copies + b.copies AS copies
        FROM books a JOIN books b
        ON {RULES[number]} {fresh}
        WHERE a.entry < b.entry
    """


pairs = spark.sql(" UNION ALL ".join(pairs_for(number) for number in range(len(RULES))))
review = pairs.withColumn("certain", F.col("rule") == 1)

for row in sorted(review.collect(), key=str):
    print(tuple(row))
