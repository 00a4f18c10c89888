"""Open street-works permits, with the office that issued each."""
from pyspark.sql import SparkSession, functions as F

LONG_DAYS = 21

spark = SparkSession.builder.appName("permits").getOrCreate()
permits = spark.read.csv("permits.csv", header=True, schema="permit string, office_id int, street string, starts date, ends date, state string")
offices = spark.read.csv("offices.csv", header=True, schema="id int, council_id int, team_id int")
councils = spark.read.csv("councils.csv", header=True, schema="council_id int, council string")
teams = spark.read.csv("teams.csv", header=True, schema="team_id int, team string")


def with_issuer(frame):
    return (
        frame.join(offices, offices.id == frame.office_id, "leftouter")
        .join(councils, offices.council_id == councils.council_id, "leftouter")
        .join(teams, offices.team_id == offices.team_id, "leftouter")
    )


current = permits.filter(F.col("state").isin("granted", "started"))
listing = (
    with_issuer(current)
    .withColumn("days", F.datediff("ends", "starts") + 1)
    .select("permit", "street", "council", "team", "days", (F.col("days") > LONG_DAYS).alias("long"))
)

for row in sorted(listing.collect(), key=str):
    print(tuple(row))
