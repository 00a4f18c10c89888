"""A strip of each pupil's term, one letter for each week, with a dash where there was no lesson."""
from pyspark import SparkContext

WEEKS = 12
LETTERS = {"present": "P", "late": "L", "absent": "A"}

sc = SparkContext.getOrCreate()


def rows(path):
    return sc.textFile(path).map(lambda line: line.split(",")).filter(lambda cells: cells[0] != "pupil")


def strip(lessons):
    letters, seen = "", 0
    for week, mark in sorted(lessons):
        seen += 1
        while len(letters) < seen:
            letters += "-"
        letters += LETTERS[mark]
    return letters.ljust(WEEKS, "-"), seen


instruments = rows("pupils.csv").map(lambda cells: (cells[0], cells[1]))
strips = (
    rows("register.csv")
    .filter(lambda cells: cells[2] in LETTERS)
    .map(lambda cells: (cells[0], (int(cells[1]) - 1, cells[2])))
    .groupByKey()
    .mapValues(strip)
)
report = instruments.join(strips).map(lambda pair: (pair[0], pair[1][0], *pair[1][1]))

for row in sorted(report.collect()):
    print(row)
