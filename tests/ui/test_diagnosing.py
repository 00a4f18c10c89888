"""Asking about a stored run in a browser: cells, diagnoses, questions and functions in files."""

import contextlib

import pytest
from playwright.sync_api import expect
from support.browser import opened
from support.commands import bigdebug, write
from support.diagnosing import stored

from bigdebug.ui.server import listen, serving
from bigdebug.ui.session import Session

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("in_tmp_path")]

SALES = """
    sales = sc.textFile("sales.txt").map(lambda line: line.split())
    paid = sales.map(lambda sale: (sale[0], int(sale[1]) - int(sale[2])))
"""
LINES = ["a 10 1", "a 20 2", "b 30 3", "c 5 9"]


@pytest.fixture
def visit(browser, tmp_path):
    @contextlib.contextmanager
    def page_of(body, on_crash="skip", **files):
        stored(tmp_path, body, on_crash, **(files or {"sales": LINES}))
        session = Session(str(tmp_path / ".bigdebug"))
        with serving(session, listen()) as address, opened(browser, address) as page:
            expect(page.locator(".records")).to_be_visible()
            expect(page.locator("[aria-busy]")).to_have_count(0)
            yield page
        session.subject(None).ended.close()

    return page_of


def type_into(page, label, text):
    page.get_by_label(label, exact=True).fill(text)
    page.keyboard.press("Enter")


def click(page, name):
    page.get_by_role("button", name=name).first.click()


def test_a_function_in_a_file_is_read_again_once_it_is_edited(visit, tmp_path):
    with visit(SALES + "    paid.collect()") as page:
        for bound, kept in [(0, "3 records"), (9, "2 records")]:
            write(tmp_path, "mine.py", f"def keep(sale): return sale[1] > {bound}\n")
            page.get_by_label("Breakpoint after paid").click()
            expect(page.locator("#records-title")).to_contain_text("4 records at")
            type_into(page, "A guard", "mine.py:keep")
            expect(page.locator("#records-title")).to_contain_text(kept)
        for word in ("old", "new"):
            write(tmp_path, "mine.py", f"def pay(sale): return {word!r}\n")
            page.get_by_label("Breakpoint after sales").click()
            expect(page.locator("#records-title")).to_contain_text("sales = map")
            type_into(page, "A new function for the next step", "mine.py:pay")
            expect(page.locator(".records tr").first).to_contain_text(word)


def test_a_lone_output_is_diagnosed_by_its_column_and_its_right_value(visit):
    body = SALES + "    paid.map(lambda p: ('all', p[1])).reduceByKey(lambda a, b: a + b).collect()"
    with visit(body) as page:
        page.get_by_label("The column that is wrong").select_option("value")
        type_into(page, "The right value", "eighty")
        expect(page.locator("#wrong output")).to_contain_text("value is a number")
        type_into(page, "The right value", "80")
        expect(page.locator("#findings h2").first).to_contain_text("wrong by value != 80")
        expect(page.locator("#findings .derived").first).to_contain_text("value 50")


def test_a_test_on_a_run_that_crashed_is_accounted_for(visit):
    body = SALES + "    sales.map(len).collect()\n    paid.collect()"
    with visit(body, "stop", sales=[*LINES, "d x 1 1"]) as page:
        type_into(page, "Expression", "value == 3")
        expect(page.locator("#findings")).to_contain_text("Not checked: value == 3, as collect")
        page.get_by_label("The action to judge").select_option(label="in collect at job.py:4")
        click(page, "Diagnose")
        expect(page.locator("#findings")).to_contain_text("4 fails value == 3")


def test_each_action_is_judged_and_each_diagnosis_is_kept(visit, tmp_path):
    body = SALES + "    print(paid.values().min(), paid.mapValues(abs).collect())"
    with visit(body) as page:
        heading = page.locator("#findings .kind")
        type_into(page, "Expression", "value >= 0")
        expect(heading).to_have_text("? no finding")
        page.locator(".unjudged").get_by_text("min at job.py:4").click()
        expect(page.locator(".records td")).to_have_text(["-4"])
        click(page, "Diagnose as wrong")
        expect(page.locator("#findings h2").first).to_contain_text("-4 is labelled wrong")

        page.reload()
        click(page, "1. value >= 0")
        expect(heading).to_have_text("? no finding")
    latest, first = (bigdebug("report", *each, cwd=tmp_path) for each in ([], ["--diagnosis", 1]))
    assert "labelled wrong" in latest.stdout and "1: value >= 0" in latest.stderr
    assert "failed the test (value >= 0)" in first.stdout


def test_a_cell_among_a_thousand_is_derived_by_keyboard(visit):
    body = """
    sales = sc.textFile("sales.txt").map(lambda line: line.split()).filter(lambda s: s[0] != "c")
    wide = sales.map(lambda sale: {f"<b>{n}": None for n in range(999)} | {"due": int(sale[1]) * 2})
    wide.collect()
    """
    with visit(body) as page:
        page.locator("td[tabindex]").focus()
        for key in ("End", "ArrowDown", "Enter"):
            page.keyboard.press(key)
        root = page.locator("#derivation .derived").first
        expect(root.locator(".value")).to_contain_text("due 40 =")
        expect(root.locator(".origin")).to_contain_text("job.py:3 wide = sales.map(")
        expect(page.locator("#derivation")).to_contain_text("sales.txt:2")
        page.keyboard.press("Tab")
        page.keyboard.press("Enter")
        expect(page.locator("#derivation .derived:visible")).to_have_count(1)
        page.keyboard.press("Escape")
        expect(page.get_by_role("gridcell", name="40")).to_be_focused()

        expect(page.locator("#plan .flagged")).to_contain_text("\u22121")
        expect(page.locator("#derivation .flow")).to_contain_text("Rows vanish: 1")
        assert not page.locator("th b").count()
        assert page.evaluate("document.documentElement.scrollWidth") <= 1200


def test_a_question_is_answered_in_place(visit):
    body = """
    import math
    most = 500
    pairs = sc.textFile("counts.txt").map(lambda line: (line[:2], int(line[3:])))
    rarity = pairs.mapValues(lambda m: math.log((m + 1) / most))
    rarity.reduceByKey(lambda a, b: a + b).collect()
    """
    with visit(body, counts=[f"k{n % 6} {n * 7 % 40 + 3}" for n in range(30)]) as page:
        type_into(page, "Expression", "value >= 0")
        page.locator(".answer", has_text="most / (m + 1)").get_by_role("radio").press("Space")
        page.keyboard.press("Tab")
        page.keyboard.press("Enter")
        expect(page.locator(".repair .added")).to_contain_text("most / (m + 1)")
        page.reload()
        expect(page.locator(".question")).to_contain_text("You answered")
        expect(page.locator(".repair .tag")).to_contain_text("unverified")
