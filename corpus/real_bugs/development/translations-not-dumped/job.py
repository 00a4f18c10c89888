"""Exports the dishes of a hotel group's catalogue as JSON lines for its multilingual menus."""
import json

from pyspark import SparkContext

sc = SparkContext.getOrCreate()


class Phrase(str):
    def __new__(cls, versions):
        phrase = super().__new__(cls, versions["en"])
        phrase.versions = versions
        return phrase

    def __getnewargs__(self):
        return (self.versions,)


def load(line):
    entry = json.loads(line)
    return {**entry, "title": Phrase(entry["title"])}


def as_dish(entry):
    courses = sorted({tag["value"] for tag in entry["tags"] if tag["name"] == "course"})
    if not courses:
        return None
    return {"code": entry["code"], "title": entry["title"], "courses": courses}


entries = sc.textFile("catalogue.jsonl").map(load).filter(lambda entry: not entry["title"].startswith("Trial"))
dishes = entries.map(as_dish).filter(lambda dish: dish is not None)
export = dishes.map(json.dumps)

for line in sorted(export.collect()):
    print(line)
