"""For each recipe, the others that share most of its ingredients, as lines for the newsletter."""
from pyspark import SparkContext

BEST = 2
MIN_SHARE = 0.4

sc = SparkContext.getOrCreate()


def parse(line):
    recipe, course, ingredients = line.split("\t")
    return course, (recipe, frozenset(ingredients.split(",")))


def neighbours(recipes):
    for recipe, mine in recipes:
        shares = [(other, round(len(mine & theirs) / len(mine | theirs), 2)) for other, theirs in recipes if other != recipe]
        yield recipe, [pair for pair in shares if pair[1] >= MIN_SHARE]


def as_lines(entry):
    recipe, alike = entry
    for other, share in alike:
        yield recipe + ";" + other + ";" + share


courses = sc.textFile("recipes.tsv", 2).map(parse).groupByKey()
alike = courses.flatMap(lambda course: neighbours(list(course[1])))
closest = alike.mapValues(lambda pairs: sorted(pairs, key=lambda pair: (-pair[1], pair[0]))[:BEST])
lines = closest.flatMap(as_lines)

for row in sorted(lines.collect(), key=str):
    print(row)
