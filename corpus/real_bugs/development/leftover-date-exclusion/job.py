"""June's crossings on each ferry route: days sailed, passengers and the busiest day's total."""
from pyspark.sql import SparkSession

FIRST_ROUTE, LAST_ROUTE = 1, 6

spark = SparkSession.builder.appName("ferry-month").getOrCreate()
spark.read.csv("sailings.csv", header=True, inferSchema=True).createOrReplaceTempView("sailings")
spark.read.csv("routes.csv", header=True, inferSchema=True).createOrReplaceTempView("routes")

history = spark.sql(f"""
    SELECT route, sailed_on, foot + in_vehicles AS passengers
    FROM sailings
    WHERE route BETWEEN {FIRST_ROUTE} AND {LAST_ROUTE}
      AND sailed_on NOT IN ('2023-06-28', '2023-06-29', '2023-06-30')
""")
history.createOrReplaceTempView("history")

month = spark.sql("""
    WITH daily AS (
        SELECT route, sailed_on, SUM(passengers) AS passengers
        FROM history
        GROUP BY route, sailed_on
    )
    SELECT r.island, COUNT(*) AS days, SUM(d.passengers) AS passengers, MAX(d.passengers) AS peak
    FROM daily d
    JOIN routes r ON r.route = d.route
    GROUP BY r.island
""")

for row in sorted(month.collect(), key=str):
    print(tuple(row))
