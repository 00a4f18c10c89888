"""How far two laboratories disagree on the same water samples, for each substance."""
from pyspark.sql import SparkSession

spark = SparkSession.builder.appName("lab-agreement").getOrCreate()
spark.read.csv("ours.csv", header=True).createOrReplaceTempView("ours")
spark.read.csv("theirs.csv", header=True).createOrReplaceTempView("theirs")
spark.read.csv("samples.csv", header=True, schema="sample string, river string, seal_intact boolean").createOrReplaceTempView("samples")

agreement = spark.sql("""
    WITH paired AS (
        SELECT s.river, o.substance, TRIM(o.result) AS ours, TRIM(t.result) AS theirs
        FROM ours o
        JOIN theirs t ON t.sample = o.sample AND t.substance = o.substance
        JOIN samples s ON s.sample = o.sample
        WHERE s.seal_intact
    )
    SELECT river,
           substance,
           COUNT(*) AS pairs,
           COUNT_IF(ours <> theirs) AS unequal,
           ROUND(MAX(ABS(TRY_CAST(ours AS DOUBLE) - TRY_CAST(theirs AS DOUBLE))), 2) AS largest_gap
    FROM paired
    GROUP BY river, substance
""")

for row in sorted(agreement.collect(), key=str):
    print(tuple(row))
