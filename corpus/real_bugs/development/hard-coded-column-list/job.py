"""Ferry fares, scaled by how full the boats were on comparable crossings."""
from pyspark.sql import SparkSession

spark = SparkSession.builder.appName("ferry-fares").getOrCreate()
crossings = spark.read.csv("crossings.csv", header=True, schema="crossing string, route string, season string, slot string, seats int, sold int")
spark.read.csv("routes.csv", header=True, schema="route string, base double").createOrReplaceTempView("routes")
crossings.where("seats > 0").createOrReplaceTempView("sailed")


def demand(column):
    return f"""
        SELECT {column}, avg(sold / seats) / (SELECT avg(sold / seats) FROM sailed) AS factor
        FROM sailed
        GROUP BY {column}
    """


def priced(columns):
    joins, terms = [], ["r.base"]
    for column in ["season", "slot"]:
        spark.sql(demand(column)).createOrReplaceTempView(f"by_{column}")
        joins.append(f"LEFT JOIN by_{column} ON by_{column}.{column} = s.{column}")
        terms.append(f"coalesce(by_{column}.factor, 1)")
    return spark.sql(f"""
        SELECT s.crossing, s.season, r.base, round({" * ".join(terms)}, 2) AS fare
        FROM sailed s JOIN routes r ON r.route = s.route
        {" ".join(joins)}
    """)


fares = priced(["season"]).where("base > 0")

for row in sorted(fares.collect(), key=str):
    print(tuple(row))
