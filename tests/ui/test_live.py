"""`bigdebug run --ui`, in a browser."""

import contextlib
import json

import pytest
from playwright.sync_api import expect
from support.browser import opened
from support.commands import TIMEOUT, write
from support.pages import served

pytestmark = pytest.mark.slow

JOB = """
    import os, sys, time
    from pyspark import SparkContext

    def parse(line):
        town, snow = line.split(",")
        return town, int(snow)

    sc = SparkContext("local[2]")
    readings = sc.textFile("snow.csv", 1).map(parse)
    for gate in sys.argv[1:]:
        readings.count()
        while not os.path.exists(gate):
            time.sleep(0.02)
    print(sorted(readings.reduceByKey(lambda a, b: a + b).collect()))
"""


def prepare(folder, *lines):
    write(folder, "job.py", JOB)
    write(folder, "snow.csv", "".join(f"{line}\n" for line in lines))


def button(within, name):
    return within.get_by_role("button", name=name, exact=True)


@contextlib.contextmanager
def running(browser, folder, *arguments, **options):
    """Gives the page of job.py, and a function that waits for its end and returns its prints."""
    with (
        served("run", "--ui", "--workers", "1", "job.py", *arguments, cwd=folder) as server,
        opened(browser, server.address, **options) as page,
    ):

        def printed():
            button(page, "Close").click()
            server.process.wait(TIMEOUT)
            return server.process.stdout.read()

        yield page, printed


def test_crashes_are_skipped_corrected_and_fixed(browser, tmp_path):
    prepare(tmp_path, "a,1", "b,two", "c,3in", "d,x", "d,y", "e;5", "f;6")
    with (
        served("run", "--ui", "--json", "found.json", "job.py", cwd=tmp_path) as server,
        opened(browser, server.address) as page,
    ):
        crash = page.locator("#crashes article")
        expect(crash).to_contain_text("snow.csv:2")
        expect(crash.locator("mark")).to_have_text("int(snow)")
        expect(page.locator("#state")).to_contain_text("waiting for you")
        expect(page.locator("#progress")).to_contain_text("0 of 1 task")
        button(crash, "Skip it").click()

        expect(page.get_by_label("The corrected record")).to_have_value("c,3in")
        page.get_by_label("The corrected record").fill("c,76")
        page.keyboard.press("Enter")

        expect(crash).to_contain_text("d,x")
        button(crash, "Skip all like it").click()

        expect(crash).to_contain_text("e;5")
        fix = page.get_by_label("A function for the records")
        fix.fill("lambda line:")
        page.keyboard.press("Enter")
        expect(crash).to_contain_text("does not parse")
        fix.fill("lambda line: (line[0], int(line[2:]))")
        page.keyboard.press("Enter")

        expect(page.locator("#state")).to_contain_text("ran in")
        expect(page.locator("#records tbody tr")).to_have_count(4)
        expect(page.locator("#findings")).to_contain_text("b,two")
        button(page, "Close").click()
        expect(page.locator("#closed")).to_be_visible()

        assert server.process.wait(TIMEOUT) == 0
        assert server.process.stdout.read() == "[('a', 1), ('c', 76), ('e', 5), ('f', 6)]\n"
    assert json.loads((tmp_path / "found.json").read_text())["findings"][0]["kind"] == "crash"


def test_a_running_job_shows_progress_records_and_guards(browser, tmp_path):
    prepare(tmp_path, *(f"town{n % 3},{n}" for n in range(30)))
    with (
        served("run", "--ui", "job.py", "first", "second", cwd=tmp_path) as server,
        opened(browser, server.address, height=400) as page,
    ):
        expect(page.locator("#progress")).to_contain_text("1 of 1 task")
        page.get_by_label("Breakpoint after readings = map").click()
        expect(page.locator("#records .records tr").first).to_contain_text("('town0', 0)")
        button(page, "Next").click()
        expect(page.locator("#records .records tr")).to_have_count(10)

        page.get_by_label("A guard").fill("value > 27")
        button(page, "Watch").click()
        guard = page.locator(".guard")
        expect(guard).to_be_in_viewport()
        guard.get_by_label("The guard").fill("value > 2")  # half typed, while the page changes
        (tmp_path / "first").touch()
        expect(guard.locator("tr")).to_contain_text(["('town1', 28)", "('town2', 29)"])
        page.keyboard.type("8")
        page.keyboard.press("Enter")
        expect(guard).to_contain_text("0 records")

        page.get_by_label("A guard").fill("True")
        button(page, "Watch").click()
        expect(guard).to_have_count(2)
        button(guard.last, "Remove").click()
        expect(guard).to_have_count(1)

        (tmp_path / "second").touch()
        expect(page.locator("#state")).to_contain_text("ran in")
        expect(page.locator(".stage").nth(2)).to_contain_text("to reduceByKey")
        expect(guard).to_contain_text("value > 28")
        expect(guard.locator("tr")).to_contain_text(["('town2', 29)"])
        expect(page.locator(".pager")).to_contain_text("21 to 30 of 30")  # the breakpoint stays
        expect(button(page, "Step over")).to_be_visible()
    assert server.process.returncode == 0  # after Ctrl-C


def test_a_job_that_is_let_fail_shows_its_crashed_record(browser, tmp_path):
    prepare(tmp_path, "a,1", "b,two")
    with (
        served("run", "--ui", "job.py", cwd=tmp_path) as server,
        opened(browser, server.address) as page,
    ):
        button(page, "Let the job fail").click()
        expect(page.locator("#state")).to_contain_text("failed with status 1")
        expect(page.locator("#records .records")).to_contain_text("b,two")
        expect(page.locator("#findings")).to_contain_text("b,two")
        button(page, "Close").click()
        assert server.process.wait(TIMEOUT) == 1


def test_a_job_is_cancelled(browser, tmp_path):
    prepare(tmp_path, "a,1")
    with (
        served("run", "--ui", "job.py", "never", cwd=tmp_path) as server,
        opened(browser, server.address) as page,
    ):
        expect(page.locator("#progress")).to_contain_text("1 of 1 task")
        page.on("dialog", lambda dialog: dialog.accept())
        button(page, "Cancel job").click()
        expect(page.locator("#closed")).to_be_visible()
        assert server.process.wait(TIMEOUT) == 2
        assert "cancelled" in server.process.stderr.read()


HELD = """
    import os, time
    from pyspark import SparkContext

    def hold(number):
        if number == 50:
            open("held", "w").close()
            while not os.path.exists("go"):
                time.sleep(0.02)
        return number

    lines = SparkContext("local[2]").textFile("numbers.txt", 1)
    held = lines.map(int).map(hold)
    print(held.map(lambda number: (0, number)).reduceByKey(max).collect())
"""


def test_a_task_that_holds_the_only_core_is_peeked_at_and_hears_new_guards(browser, tmp_path):
    write(tmp_path, "job.py", HELD)
    write(tmp_path, "numbers.txt", "".join(f"{n}\n" for n in range(100)))
    with running(browser, tmp_path) as (page, _):
        expect(page.locator("#progress")).to_contain_text("0 of 1 task")
        while not (tmp_path / "held").exists():
            page.wait_for_timeout(20)
        guards = page.locator(".guard")
        for count, step in enumerate(["lines = textFile", "held = map"], 1):
            page.get_by_label(f"Breakpoint after {step}").click()
            expect(page.locator("#records-title")).to_contain_text(step)
            expect(page.locator("#records tr")).to_have_count(20)
            page.get_by_label("A guard").fill("int(value) > 97")
            button(page, "Watch").click()
            expect(guards).to_have_count(count)
        guards.last.get_by_label("The guard").fill("value in (50, 51, 99)")
        with page.expect_response("**/guards/*"):
            page.keyboard.press("Enter")
        (tmp_path / "go").touch()
        expect(page.locator("#state")).to_contain_text("ran in")
        assert guards.first.locator("td code").all_inner_texts() == ["'98'", "'99'"]
        assert guards.last.locator("td code").all_inner_texts() == ["50", "51", "99"]


def test_a_second_click_or_enter_does_not_answer_the_next_crash(browser, tmp_path):
    prepare(tmp_path, "a,x", "b,y", "c,z")
    with running(browser, tmp_path) as (page, printed):
        crash, answers = page.locator("#crashes article"), []
        page.on("request", lambda sent: answers.append(sent) if "/crashes/" in sent.url else None)
        button(crash, "Skip it").click()
        expect(crash).to_contain_text("b,y")
        button(crash, "Skip it").dispatch_event("click", {"detail": 2})  # half of a double click
        assert len(answers) == 1

        with page.expect_response("**/crashes/*"):
            button(crash, "Skip it").press("Enter")
        expect(crash).to_contain_text("c,z")
        page.keyboard.press("Enter")
        page.get_by_label("The corrected record").fill("c,3")
        page.keyboard.press("Enter")
        assert printed() == "[('c', 3)]\n" and len(answers) == 3


NAMED = """
    from collections import namedtuple
    from datetime import date
    from pyspark import SparkContext

    Reading = namedtuple("Reading", "day snow")
    lines = SparkContext("local[2]").textFile("snow.csv", 1)
    readings = lines.filter(str.isalpha).map(lambda line: Reading(date(2026, 1, 1), line))
    print(readings.map(lambda reading: (reading.day.day, int(reading.snow))).collect())
"""


def test_equal_records_are_corrected_one_by_one_or_together(browser, tmp_path):
    write(tmp_path, "job.py", NAMED)
    write(tmp_path, "snow.csv", "#\nx\nx\nx\nx\n")
    with running(browser, tmp_path) as (page, printed):
        crash, typed = page.locator("#crashes article"), page.get_by_label("The corrected record")
        expect(crash).to_contain_text("snow.csv:2")
        assert typed.input_value() == "Reading(day=datetime.date(2026, 1, 1), snow='x')"
        typed.fill(typed.input_value().replace("'x'", "'5'"))
        button(crash, "Correct the record").click()
        expect(crash).to_contain_text("snow.csv:3")
        typed.fill("(date(2026, 1, 2), '6')")
        button(crash, "Correct the record").click()
        expect(crash).to_contain_text("snow.csv:4")
        typed.fill("(date(2026, 1, 3), '7')")
        button(crash, "And its copies").click()

        page.get_by_title("Choose this output").nth(1).click()
        page.locator("td[tabindex]").click()  # a replay of that line alone gives its own correction
        expect(page.locator("#derivation .derived").first).to_contain_text("2")
        assert printed() == "[(1, 5), (2, 6), (3, 7), (3, 7)]\n"


def test_an_answer_that_raises_is_blamed_and_can_be_given_again(browser, tmp_path):
    prepare(tmp_path, "a,x", "b,y")
    with running(browser, tmp_path) as (page, _):
        crash, fix = page.locator("#crashes article"), page.get_by_label("A function for the")
        fix.fill("lambda line: 1 / 0")
        page.keyboard.press("Enter")
        expect(crash).to_contain_text("ZeroDivisionError")
        expect(crash.locator(".kind")).to_have_text("your fix raised")
        fix.fill("lambda line: {'a,x': ('a', 1)}[line]")
        page.keyboard.press("Enter")
        expect(crash).to_contain_text("KeyError: 'b,y'")
        page.get_by_label("The corrected record").fill("b")
        page.keyboard.press("Enter")
        expect(crash.locator(".kind")).to_have_text("your correction raised")
        button(crash, "Let the job fail").click()
        expect(page.locator("#findings h2").first).to_contain_text("int() with base 10: 'y'")


def test_the_page_says_that_a_request_failed_and_recovers(browser, tmp_path):
    prepare(tmp_path, "a,x", "b,2")
    with running(browser, tmp_path, expected="ERR_FAILED") as (page, printed):
        expect(button(page, "Skip it")).to_be_visible()
        page.route("**/*", lambda route: route.abort())
        expect(page.locator("#lost")).to_be_visible()
        button(page, "Skip it").click()
        expect(page.locator("#crashes")).to_contain_text("did not answer")
        page.unroute("**/*")
        expect(page.locator("#lost")).to_be_hidden()
        page.route("**/findings", lambda route: route.abort(), times=1)  # as the job ends
        button(page, "Skip it").click()
        expect(page.locator("#findings")).to_contain_text("a,x")
        assert printed() == "[('b', 2)]\n"
