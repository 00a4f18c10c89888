"""The meters whose billed reading differs from the one taken on site, with their details."""
from pyspark.sql import SparkSession

spark = SparkSession.builder.appName("meter-check").getOrCreate()
for name in ("billed", "inspected"):
    spark.read.csv(f"{name}.csv", header=True).createOrReplaceTempView(name)

disputed = spark.sql("""
    SELECT b.street, b.number, b.flat, int(i.reading) - int(b.reading) AS gap
    FROM billed b
    JOIN inspected i ON b.street <=> i.street AND b.number <=> i.number AND b.flat <=> i.flat
    WHERE trim(b.reading) != trim(i.reading)
""")
disputed.createOrReplaceTempView("disputed")

details = spark.sql("""
    WITH accounts AS (
        SELECT street, number, flat, upper(tariff) AS tariff, int(reading) AS reading FROM billed
    )
    SELECT accounts.street, accounts.number, accounts.flat, tariff, reading, gap
    FROM accounts
    JOIN disputed
        ON coalesce(accounts.street, '<none>') = coalesce(disputed.street, '<none>')
        AND coalesce(accounts.number, '<none>') = coalesce(disputed.number, '<none>')
        AND coalesce(accounts.flat, '<none>') = coalesce(disputed.flat, '<none>')
""")

for row in sorted(details.collect(), key=str):
    print(tuple(row))
