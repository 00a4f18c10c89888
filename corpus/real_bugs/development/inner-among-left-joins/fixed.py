"""The search index of a museum's collection, a row for each object on the books."""
from pyspark.sql import SparkSession, functions as F

spark = SparkSession.builder.appName("collection-index").getOrCreate()
objects = spark.read.csv("objects.csv", header=True, schema="item string, title string, maker_id int, room_id int, disposed boolean")
makers = spark.read.csv("makers.csv", header=True, schema="id int, maker string")
rooms = spark.read.csv("rooms.csv", header=True, schema="id int, room string, public boolean")
loans = spark.read.csv("loans.csv", header=True, schema="object string, borrower string, year int")

lent = loans.groupBy("object").agg(
    F.array_join(F.array_sort(F.collect_set("borrower")), ", ").alias("borrowers"),
    F.max("year").alias("last_lent"),
)

index = (
    objects.filter(~objects.disposed)
    .join(makers, objects.maker_id == makers.id, "leftouter")
    .join(rooms, objects.room_id == rooms.id, "leftouter")
    .join(lent, lent.object == objects.item, "leftouter")
    .select(
        "item",
        F.initcap("title").alias("title"),
        F.coalesce("maker", F.lit("unknown")).alias("maker"),
        F.when(rooms.public, rooms.room).otherwise("in store").alias("shown"),
        "borrowers",
        "last_lent",
    )
)

for row in sorted(index.collect(), key=str):
    print(tuple(row))
