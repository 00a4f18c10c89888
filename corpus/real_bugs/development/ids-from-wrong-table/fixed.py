"""Visits and fees for each animal, after the month's visits are given their registered ids."""
from pyspark.sql import SparkSession

spark = SparkSession.builder.appName("vet-visits").getOrCreate()
for table in ("visits", "animals"):
    spark.read.csv(f"{table}.csv", header=True, inferSchema=True).createOrReplaceTempView(table)

chips = spark.sql("""
    SELECT chip, MIN(animal_id) AS animal_id
    FROM animals
    WHERE animal_id IS NOT NULL AND chip IS NOT NULL
    GROUP BY chip
""")
chips.createOrReplaceTempView("chips")

identified = spark.sql("""
    SELECT COALESCE(v.animal_id, c.animal_id) AS animal_id, v.surgery, v.fee
    FROM visits v
    LEFT JOIN chips c ON c.chip = v.chip
    WHERE v.outcome <> 'cancelled'
""")
identified.createOrReplaceTempView("identified")

accounts = spark.sql("""
    SELECT i.animal_id, a.species, COUNT(*) AS visits, COUNT(DISTINCT i.surgery) AS surgeries, SUM(i.fee) AS fees
    FROM identified i
    LEFT JOIN animals a ON a.animal_id = i.animal_id
    GROUP BY i.animal_id, a.species
""")

for row in sorted(accounts.collect(), key=str):
    print(tuple(row))
