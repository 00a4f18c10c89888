"""The entry list of a road race: bib, club, distance and fee, with one line for each runner."""
from pyspark import SparkContext

FEES = {"5k": 12, "10k": 18, "half": 30}
CLUB_DISCOUNT = 2

sc = SparkContext.getOrCreate()
forms = sc.textFile("forms.csv", 2).map(lambda line: line.split(",")).filter(lambda cells: cells[0] != "bib")


def entry(cells):
    bib, club, distance, _ = cells
    fee = FEES[distance] - (CLUB_DISCOUNT if club else 0)
    return bib, club or "unattached", distance, fee


def one_per_runner(entries):
    return (
        entries.filter(lambda entry: entry[0] != "")
        .map(lambda entry: (entry[0], entry))
        .reduceByKey(lambda a, b: max(a, b, key=lambda entry: entry[3]))
        .map(lambda pair: pair[1])
    )


paid = forms.filter(lambda cells: cells[3] == "paid").map(entry)
start_list = one_per_runner(paid)

for row in sorted(start_list.collect(), key=str):
    print(tuple(row))
