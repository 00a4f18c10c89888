"""Part numbers that customers mention, counted for each way of reaching the help desk."""
import json
import re

from pyspark import SparkContext

PART = re.compile(r"\bPN-\d{3}\b")
TEXT_FIELDS = {"email": ["subject", "body"], "chat": ["transcript"], "form": ["details"]}

sc = SparkContext.getOrCreate()
tickets = sc.textFile("tickets.jsonl", 2).map(json.loads).filter(lambda ticket: not ticket["spam"])


def tagged(ticket, names):
    text = " ".join(ticket.get(name, "") for name in names)
    return ticket["channel"], sorted(set(PART.findall(text)))


found = tickets.filter(lambda ticket: ticket["channel"] not in TEXT_FIELDS).map(lambda ticket: tagged(ticket, ["note"]))
for channel, fields in TEXT_FIELDS.items():
    own = tickets.filter(lambda ticket: ticket["channel"] == channel)
    found = found.union(own.map(lambda ticket: tagged(ticket, fields)))

mentions = found.flatMap(lambda entry: [((entry[0], part), 1) for part in entry[1]]).reduceByKey(lambda a, b: a + b, 2)

for row in sorted(mentions.collect(), key=str):
    print(tuple(row))
