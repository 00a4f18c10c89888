import math
import random
from itertools import combinations

import pytest
from support.browser import browser, opened  # noqa: F401 - a fixture
from support.sample_reports import (
    crash,
    diff,
    explained,
    operation,
    quoting,
    report_of,
    sprawling,
    wrong_output,
)

from bigdebug.analyzer.findings import (
    Finding,
    Input,
    Report,
    Seconds,
    Spread,
    StepSummary,
    StepValue,
)
from bigdebug.reports import diffs, performance, render
from bigdebug.reports.page import charts, graph

# ruff: noqa: F811


def step(number, line, parents):
    return StepSummary(number, "map", "job.py", line, parents, records=number)


def test_a_loop_is_folded():
    steps = [step(0, 1, []), *(step(at, 2 + at % 2, [at - 1, 0]) for at in range(1, 601))]
    drawing = graph.draw(steps)
    assert [len(box.steps) for box in drawing.boxes] == [1, 300, 300]
    assert "601 steps" in drawing.note


@pytest.mark.parametrize("size", [1, 12, 30, 900])
def test_any_plan_is_drawn_whole_and_without_overlap(size):
    chance = random.Random(size)
    parents = [chance.sample(range(at), min(at, chance.randrange(3))) for at in range(size)]
    steps = [step(at, at, parents[at]) for at in range(size)]
    drawing = graph.draw(steps, marked={size // 2})
    boxes = drawing.boxes
    assert len(boxes) <= graph.BOXES
    assert [each for box in boxes for each in box.steps] == steps
    assert [box.steps for box in boxes if box.marked] == [[steps[size // 2]]]
    assert all(0 <= box.x <= drawing.width - graph.WIDTH for box in boxes)
    assert all(a.y != b.y or abs(a.x - b.x) > graph.WIDTH for a, b in combinations(boxes, 2))


@pytest.mark.parametrize(
    ("failing", "others", "marks"),
    [
        ([25], [0, 100], [25]),
        ([3], [3, 3], [50]),
        ([1.7e308], [-1.7e308], [100]),
        ([math.nan, math.inf], [1, math.nan, 2], []),
    ],
)
def test_failing_values_are_placed_among_the_others(failing, others, marks):
    plot = charts.histogram(Spread("value", failing, others))
    assert [at for at, _ in plot.marks] == marks
    assert ("not drawn" in plot.caption) == (not marks)


@pytest.mark.slow
def test_source_is_shaded_by_probability_where_that_ranks_the_operations():
    first, other = wrong_output().operations[:2]
    first.probability, other.probability, other.score = 0.9, 0.05, first.score
    assert charts.heat(other, first) < 7 and charts.heat(first, first) == 32


def test_a_huge_report_stays_small_and_says_what_it_left_out():
    report = quoting('"' * 5000)
    source = "x = [1, 'a', 2, 'b']\n" * 50_000 + "y = a + b\n"
    finding = report.findings[0]
    finding.operations = [operation("a + b", source=source, values=['"' * 5000] * 50)] * 300
    finding.inputs *= 1000
    finding.outputs *= 1000
    finding.derivation *= 200
    finding.events *= 200
    finding.narrowing = list(range(5000, 0, -1))
    report.findings *= 300
    report.sources = {"job.py": source} | {f"m{at}.py": "pass" for at in range(300)}
    report.steps += [step(at, at, [at - 1]) for at in range(8, 5000)]
    page = render(report, "html")
    assert len(page.encode()) < 2_000_000
    assert '<span class="number">50001</span>' in page
    for said in ("more findings", "more inputs", "lines left out", "more files", "are folded"):
        assert said in page


@pytest.fixture
def show(browser, tmp_path):
    def open_report(report, **options):
        path = tmp_path / "report.html"
        path.write_text(render(report, "html"), encoding="utf-8")
        return opened(browser, path.as_uri(), offline=True, **options)

    return open_report


@pytest.mark.slow
def test_the_answer_is_on_the_first_screen(show):
    finding = wrong_output()
    finding.inputs += [Input("hubs.txt", line, "JFK", "witness") for line in range(4, 20)]
    finding.repairs *= 3
    with show(report_of(finding)) as page:
        for selector, text in {
            ".finding h2": "('23', -91.5) fails value >= 0",
            ".record.culprit pre": "QX1184,SEA,23:10,JFK,01:25",
            ".finding mark": "hours - 24",
            ".added code": "return hours + 24",
            ".added b": "+",
        }.items():
            assert page.inner_text(selector) == text
            assert page.locator(selector).first.bounding_box()["y"] < 800
        assert [page.locator(f".{each}:visible").count() for each in ("record", "repair")] == [3, 1]
        page.click("text=15 more inputs")
        assert page.locator(".record:visible").count() == 18
        marked = [box.get_attribute("data-step") for box in page.locator(".box.marked").all()]
        assert marked == ["0", "1", "4", "5", "6", "7"]
        assert "skewed" in page.inner_text("#times")


@pytest.mark.slow
def test_a_derivation_unfolds_from_its_key_values(show):
    with show(report_of(explained())) as page:
        last = page.locator(".derived", has_text="late.csv:7")
        assert page.locator(".derived:visible").count() == 7 and not last.is_visible()
        page.click("summary:has-text('job.py:15')")
        assert last.is_visible()


@pytest.mark.slow
def test_values_show_by_pointer_and_by_keyboard(show):
    with show(report_of(wrong_output())) as page:
        tip = page.locator(".suspect.first .tip")
        assert not tip.is_visible()
        page.hover(".suspect.first")
        assert tip.is_visible() and "-21.75 - 24 = -45.75" in tip.inner_text()
        page.mouse.move(0, 0)
        assert not tip.is_visible()
        page.focus("#source summary")
        for _ in range(3):
            page.keyboard.press("Tab")
        assert tip.is_visible()


@pytest.mark.slow
def test_the_theme_follows_the_system_until_it_is_chosen(show):
    with show(report_of(crash()), color_scheme="dark") as page:
        background = "getComputedStyle(document.querySelector('.card')).backgroundColor"
        assert page.evaluate(background) == "rgb(23, 27, 34)"
        page.focus("#auto")
        page.keyboard.press("ArrowRight")
        assert page.evaluate(background) == "rgb(255, 255, 255)"


@pytest.mark.slow
def test_records_and_source_stay_text_and_fit_a_phone(show):
    text = "\"'></title></style></svg><img src=x><script>document.title=1</script>" + "w" * 200
    report = quoting(text)
    report.command[0] = report.steps[0].method = report.findings[0].inputs[1].source = text
    report.sources["job.py"] += f"# {text}\n"
    report.findings.append(crash())
    with show(report, width=360) as page:
        assert page.locator("img, script").count() == 0
        assert page.inner_text("#finding-1 .record.culprit pre") == text
        assert text in page.inner_text("#source")
        page.evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")
        assert page.evaluate("document.documentElement.scrollWidth") <= 360


def test_every_phase_has_a_name():
    phases = dict.fromkeys(vars(Seconds()), 1.25)
    assert render(Report(seconds=Seconds(**phases)), "html").count("1.25 s") >= len(phases)


@pytest.mark.parametrize(
    ("old", "new", "marked"),
    [
        ("hours - 24", "hours - 240", ["24", "240"]),
        ("hours - 24", "hours - 24 - 24", ["", " - 24"]),
        ("hours < 0", "not hours < 0", ["", "not "]),
        ("return hours - 24", "hours += 24\n        return hours", ["", "", ""]),
    ],
)
def test_what_a_repair_changes_in_a_line_is_marked(old, new, marked):
    assert [line.whole()[1] for _, line in diffs.changes(diff(old, new))] == marked


def test_the_line_that_raised_is_not_repeated_as_a_stack():
    finding = crash()
    assert render(report_of(finding), "html").count("job.py:7, in hours_of") == 1
    finding.operations = []
    assert render(report_of(finding), "html").count("job.py:7, in hours_of") == 1


def test_a_loop_lists_its_largest_keys_once():
    steps = [step(at, line, []) for at, line in enumerate([1, 2, 2, 2])]
    for each, size in zip(steps, [3, 5, 9, 7], strict=True):
        each.largest_keys = [("'a'", size), ("'b'", size - 1)]
    assert [size for *_, size in performance.largest_keys(steps)] == [9, 8, 3, 2]


def test_a_loop_lists_its_slowest_round():
    steps = [step(at, line, []) for at, line in enumerate([1, 2, 2, 2])]
    for each, seconds in zip(steps, [3, 5, 9, 7], strict=True):
        each.task_seconds = [1, seconds]
    assert [each.step for each in performance.slowest_stages(steps)] == [2, 0]


def test_a_plan_without_counts_says_how_to_get_them():
    report = report_of()
    assert "trace --counts" not in render(report, "html")
    for each in report.steps:
        each.records = None
    assert "trace --counts" in render(report, "html")


def test_a_single_other_value_is_no_range():
    assert charts.histogram(Spread("value", [1], [3])).caption == "Bars: 1 other, at 3."


def test_the_plan_marks_the_culprits_of_both_sides_of_a_join():
    steps = [
        StepSummary(id, "step", "job.py", id, of)
        for id, of in enumerate([[], [0], [], [2], [1, 3], [4]])
    ]
    left, right = (
        Input(
            "in", side, "", path=[StepValue(id, "step", "job.py", id, "kept") for id in (side, 4)]
        )
        for side in (1, 3)
    )
    report = Report(findings=[Finding("missing-output", "x", inputs=[left, right])], steps=steps)
    assert graph.culprit_steps(report) == {0, 1, 2, 3, 4}


@pytest.mark.slow
def test_a_derived_value_stands_beside_its_line_and_the_breakdown_is_plotted(show):
    with show(report_of(explained())) as page:
        value, line = page.locator(".derived", has_text="-21.75").locator("> span").all()
        assert "hours = hours_of(arrival) - hours_of(departure)" in line.inner_text()
        assert line.bounding_box()["y"] == value.bounding_box()["y"]
        bars = page.locator(".breakdown rect:not(.track)").all()
        rows, share, whole, without = (each.bounding_box() for each in bars)
        assert share["width"] > 50 * rows["width"]
        assert whole["x"] + whole["width"] == pytest.approx(without["x"], abs=1)  # they meet at 0


@pytest.mark.slow
def test_an_answer_is_chosen_by_keyboard_and_gives_its_patch(show):
    with show(report_of(explained())) as page:
        assert not page.locator(".question .patch:visible").count()
        page.locator(".question input").first.press("ArrowDown")
        assert "+        return 24 - hours" in page.inner_text(".question .patch:visible")


@pytest.mark.slow
def test_300_steps_and_1000_columns_keep_what_matters_in_view(show):
    report = sprawling()
    report.comparison.changes[0].now = "<img src=x>"
    with show(report, width=700) as page:
        flags = [each.strip() for each in page.locator(".flagged .flags").all_text_contents()]
        assert flags == ["+40", "\u22057,000", "\u221223"]
        assert page.locator(".edge").count() == page.locator("text.rows").count() > 10
        page.get_by_text("All 300 steps").press("Enter")
        assert page.locator("details .steps tbody tr:visible").count() == 300

        north, south, east = page.locator("#comparison .sheet tbody tr").all()
        assert north.locator("td").first.inner_text() == "1.5 → <img src=x>"
        assert south.locator("td").all_inner_texts()[:4] == ["", "", "7 → None", ""]
        assert "new ('east', 4)" in east.inner_text()
        assert "c2" in page.inner_text("#comparison .gauges tr")
        assert "903 more changes" in page.inner_text("#comparison")
        assert page.evaluate("document.documentElement.scrollWidth") <= 700
