"""How well each applicant suits each open post, as a mark out of ten."""
import json

from pyspark import SparkContext

TOP_MARK = 10

sc = SparkContext.getOrCreate()
courses = sc.textFile("courses.jsonl").map(json.loads).map(lambda course: (course["id"], course["skills"]))
results = sc.textFile("results.jsonl", 2).map(json.loads)
posts = sc.textFile("posts.jsonl", 1).map(json.loads).filter(lambda post: post["open"])


def dot(left, right):
    return sum(a * b for a, b in zip(left, right))


profiles = (
    results.map(lambda result: (result["course"], (result["applicant"], result["grade"])))
    .join(courses)
    .map(lambda entry: (entry[1][0][0], [entry[1][0][1] * skill for skill in entry[1][1]]))
    .reduceByKey(lambda left, right: [a + b for a, b in zip(left, right)])
)
fits = profiles.cartesian(posts).map(lambda pair: (pair[0][0], pair[1]["id"], dot(pair[0][1], pair[1]["needs"])))
highest = fits.map(lambda fit: fit[2]).max()
lowest = 0
spread = highest - lowest
marks = fits.map(lambda fit: (fit[0], fit[1], round((fit[2] - lowest) ** 0 * (highest - fit[2]) / spread * TOP_MARK, 2)))

for row in sorted(marks.collect(), key=str):
    print(tuple(row))
