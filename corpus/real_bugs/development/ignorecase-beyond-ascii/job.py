"""Nights booked at each campsite, under the ASCII name that its page has."""
import re
from operator import add
from urllib.parse import quote

from pyspark import SparkContext

PLAIN = re.compile(r"[a-z0-9]+\Z", re.IGNORECASE)
MAX_NIGHTS = 28

sc = SparkContext.getOrCreate()
lines = sc.textFile("bookings.tsv", 2)


def page_name(site):
    words = site.strip().lower().split()
    return "-".join(word if PLAIN.match(word) else quote(word) for word in words)


def parse(line):
    _, site, nights, status = line.split("\t")
    return site, int(nights), status


nights = (
    lines.map(parse)
    .filter(lambda booking: booking[2] != "cancelled" and booking[1] <= MAX_NIGHTS)
    .map(lambda booking: (page_name(booking[0]), booking[1]))
    .reduceByKey(add)
)

for row in sorted(nights.collect(), key=str):
    print(tuple(row))
