"""Fire extinguishers checked in each building and month, from the paper log and the two apps."""
import json
from datetime import date, datetime

from pyspark import SparkContext

FIELDS = {"building": str, "checked": date, "units": int}

sc = SparkContext.getOrCreate()


def from_app(line):
    entry = json.loads(line)
    checked = datetime.fromisoformat(entry["at"]) if "at" in entry else date(*entry["ymd"])
    return {"building": entry["site"], "checked": checked, "units": entry["count"]}


def conform(value, kind):
    if value is None or value == "":
        return None
    if kind is date:
        if isinstance(value, str):
            return datetime.strptime(value, "%d/%m/%Y").date()
        if isinstance(value, datetime):
            return value.date()
        if isinstance(value, date):
            return value
    return kind(value)


paper = sc.textFile("paper.txt", 2).map(lambda line: dict(zip(FIELDS, line.split("|"))))
apps = sc.textFile("apps.jsonl", 2).map(from_app)
checks = paper.union(apps).map(lambda record: {name: conform(record[name], kind) for name, kind in FIELDS.items()})

monthly = (
    checks.filter(lambda check: check["checked"] is not None)
    .map(lambda check: ((check["building"], check["checked"].strftime("%Y-%m")), check["units"]))
    .reduceByKey(lambda a, b: a + b)
)

for row in sorted(monthly.collect(), key=str):
    print(tuple(row))
