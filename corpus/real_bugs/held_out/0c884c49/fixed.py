"""The declared allergens in each course of each set menu, with the number of dishes that hold them."""
from operator import add
from xml.etree import ElementTree

from pyspark import SparkContext

DECLARED = {"mustard", "egg", "milk", "celery", "almond"}


class Course:
    def __init__(self, menu, element):
        self.menu = menu
        self.element = element
        self.name = element.get("name")

    def ingredients(self):
        return [node.get("name") for node in self.element.findall("dish/ingredient")]


def courses(menu):
    return [(menu.get("id"), Course(menu, element)) for element in menu.findall("course")]


def allergens(pair):
    menu_id, course = pair
    return [((menu_id, course.name, name), 1) for name in course.ingredients() if name in DECLARED]


sc = SparkContext.getOrCreate()
menus = sc.textFile("menus.xml", 2).map(lambda line: ElementTree.fromstring(line))
report = (
    menus.filter(lambda menu: menu.get("status") == "current")
    .flatMap(courses)
    .flatMap(allergens)
    .reduceByKey(add)
    .map(lambda entry: (*entry[0], entry[1]))
)

for row in sorted(report.collect(), key=str):
    print(tuple(row))
