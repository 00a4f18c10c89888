"""How far behind the tills of each shop chain are with their software."""
from pyspark.sql import SparkSession

LATEST, GRACE, OLDEST = 11, 2, 4

spark = SparkSession.builder.appName("till-software").getOrCreate()
spark.read.json("checkins.jsonl").createOrReplaceTempView("checkins")
spark.read.csv("tills.csv", header=True).createOrReplaceTempView("tills")

spark.sql("""
    SELECT till, CAST(SPLIT_PART(MAX_BY(version, day), '.', 1) AS INT) AS major
    FROM checkins
    WHERE channel = 'stable' AND version IS NOT NULL
    GROUP BY till
""").createOrReplaceTempView("installed")

summary = spark.sql(f"""
    SELECT t.chain,
           COUNT(*) AS tills,
           COUNT(CASE WHEN i.major >= {LATEST - GRACE} AND i.major < {LATEST + 1} THEN 1 END) AS supported,
           COUNT(CASE WHEN i.major >= {OLDEST} AND i.major < {LATEST - GRACE} THEN 1 END) AS outdated,
           COUNT(CASE WHEN i.major < {OLDEST} THEN 1 END) AS unsupported
    FROM installed i
    JOIN tills t ON t.till = i.till
    GROUP BY t.chain
""")

for row in sorted(summary.collect()):
    print(tuple(row))
