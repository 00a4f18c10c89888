"""Start times for the second wave of a time trial, which takes the riders seeded 21st to 80th."""
from pyspark import SparkContext

SECOND_WAVE = slice(20, 80)
FIRST_START, GAP = 10 * 60, 2

sc = SparkContext.getOrCreate()


def section(rdd, part):
    wanted = set(range(rdd.count())[part])
    forwards = (part.step or 0) > 0
    return (
        rdd.zipWithIndex()
        .filter(lambda pair: pair[1] in wanted)
        .sortBy(lambda pair: pair[1], forwards)
        .keys()
    )


def slot(pair):
    (entry, club, _), place = pair
    minutes = FIRST_START + GAP * place
    return place + 1, entry, club, f"{minutes // 60:02}:{minutes % 60:02}"


seeded = (
    sc.textFile("entries.csv")
    .map(lambda line: line.split(","))
    .filter(lambda cells: cells[3] == "paid")
    .map(lambda cells: (cells[0], cells[1], int(cells[2])))
    .sortBy(lambda rider: (rider[2], rider[0]))
)
starts = section(seeded, SECOND_WAVE).zipWithIndex().map(slot)

for row in starts.collect():
    print(row)
