"""Threads in a housing association's mailbox, with the number of people in each."""
from pyspark.sql import SparkSession, functions as F

spark = SparkSession.builder.appName("threads").getOrCreate()
spark.read.json("mail.jsonl").createOrReplaceTempView("mail")


def thread_of(subject):
    title = " ".join(subject.lower().split())
    if title.startswith("re: "):
        title = title[4:]
    if title.endswith(" (urgent)"):
        title = title[:-9]
    return title


def membership(row):
    if not row.subject or not row.subject.strip():
        return []
    return [(thread_of(row.subject), row.person)]


people = spark.sql("""
    SELECT subject, sender AS person FROM mail
    UNION ALL
    SELECT subject, explode(recipients) AS person FROM mail
""")
pairs = people.rdd.flatMap(membership)
members = spark.createDataFrame(pairs, "thread string, person string").distinct()
threads = members.groupBy("thread").agg(F.count("person").alias("people"))

for row in sorted(threads.collect(), key=str):
    print(tuple(row))
