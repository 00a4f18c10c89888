"""`bigdebug ui`, in a browser."""

import contextlib
import shutil

import pytest
from playwright.sync_api import expect
from support.browser import opened
from support.commands import ROOT
from support.diagnosing import stored
from support.pages import served

from bigdebug.debugger.launch import launch
from bigdebug.debugger.options import Options

pytestmark = pytest.mark.slow

MARKUP = "<img src=x onerror=\"document.title='ran'\">'\x1b[2J\u202e</button>"


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    """Of a store whose latest run is the flights job."""
    folder = tmp_path_factory.mktemp("runs")
    odd = 'sc.textFile("odd.txt").map(lambda line: (line, int(line[0]))).collect()  # <b>bold</b>'
    stored(folder, odd, odd=[f"1{MARKUP}", MARKUP, "2" + "long" * 50_000])
    shutil.copytree(ROOT / "corpus/flights", folder, dirs_exist_ok=True)
    with contextlib.chdir(folder):
        launch("job.py", ["flights.csv"], Options(workers=1))
    with served("ui", cwd=folder) as server:
        yield server.address


@pytest.fixture
def page(browser, address):
    with opened(browser, address) as page:
        expect(title(page)).to_contain_text("24 records")
        yield page


def title(page):
    return page.locator("#records-title")


def click(page, name):
    page.get_by_role("button", name=name).first.click()


def keep(page, guard):
    page.get_by_label("A guard").fill(guard)
    page.keyboard.press("Enter")


def test_an_output_is_traced_to_its_input_lines_and_back(page):
    keep(page, "value < 0")
    expect(title(page)).to_contain_text("2 records")
    page.locator("tr", has=page.get_by_text("'23'")).get_by_title("Choose this output").click()
    expect(title(page)).to_contain_text("1 record at")
    click(page, "Back")
    expect(title(page)).to_contain_text("short = filter")
    expect(page.locator("#plan .box[aria-pressed=true]")).to_contain_text("filter")
    keep(page, "value < 0")
    expect(page.locator(".crumbs li")).to_have_count(5)
    click(page, "Inputs")
    expect(title(page)).to_contain_text("input line")
    expect(page.locator("#to-inputs, #to-back")).to_have_count(0)  # nothing comes before
    expect(page.locator(".records tr")).not_to_have_count(0)
    for row in page.locator(".records tr").all():
        expect(row).to_contain_text("flights.csv:")
        assert ",23:" in row.inner_text()
    click(page, "Outputs ⇥")
    expect(page.locator(".records td")).to_contain_text(["'23'", "-"])

    page.go_back()
    expect(title(page)).to_contain_text("input line")
    page.reload()
    expect(title(page)).to_contain_text("input line")
    click(page, "Replay without")
    expect(title(page)).to_contain_text("24 outputs without")
    click(page, "where value < 0")
    expect(title(page)).to_contain_text("2 records")


def test_a_breakpoint_is_set_stepped_over_and_resumed_by_keyboard(page):
    page.locator("#plan .box", has_text="textFile").focus()
    page.keyboard.press("Enter")
    expect(page.locator(".records tr").first).to_contain_text("flights.csv:1")
    page.locator("#next").press("Enter")
    expect(page.locator(".records tr").first).to_contain_text("flights.csv:21")
    expect(page.locator("#next")).to_be_focused()
    page.locator("#over").press("Enter")
    expect(title(page)).to_contain_text("flights = map")
    expect(page.get_by_label("Breakpoint after flights = map")).to_have_attribute(
        "aria-pressed", "true"
    )

    page.get_by_label("A new function").fill("lambda flight: flight[0] == '07'")
    page.keyboard.press("Enter")
    expect(title(page)).to_contain_text("1 output with a new function")
    expect(title(page)).to_be_focused()

    page.get_by_label("Breakpoint after totals").press("Space")
    expect(title(page)).to_contain_text("totals = reduceByKey")


def test_a_mistake_is_shown_beside_its_form_and_the_text_is_kept(page):
    keep(page, "valu < 0")
    expect(page.locator("#where output")).to_contain_text("NameError")
    expect(page.get_by_label("A guard")).to_have_value("valu < 0")


def test_outputs_are_diagnosed_by_a_click_or_by_a_test(page):
    click(page, "Next")
    expect(page.locator(".pager")).to_contain_text("21 to 24 of 24")
    keep(page, "key == '23'")
    click(page, "Diagnose as wrong")
    expect(page.locator("#findings h2").first).to_contain_text("is labelled wrong")
    expect(page.locator("#findings .record.culprit").first).to_contain_text(",23:")

    page.get_by_label("Expression", exact=True).fill("value >= 0")
    page.keyboard.press("Enter")
    expect(page.locator("#findings h2").first).to_contain_text("fails value >= 0")
    expect(page.locator("#findings mark")).to_have_text("hours - 24")
    expect(page.locator("#findings .added").first).to_contain_text("hours + 24")
    with page.expect_popup() as popup:
        page.get_by_text("Open the whole report").click()
    expect(popup.value.locator(".tag.verified").first).to_be_visible()


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_records_stay_text_and_fit_a_narrow_window(browser, address, scheme):
    with opened(browser, address, width=360, color_scheme=scheme) as page:
        click(page, "Runs")
        expect(page.locator("#runs a")).to_have_count(2)
        page.locator("#runs a").last.click()
        expect(title(page)).to_contain_text("2 records")
        expect(page.locator(".records")).to_contain_text("<img src=x")
        click(page, "Crashed records")
        expect(page.locator(".records")).to_contain_text("\\x1b[2J\\u202e</button>")
        expect(page.locator("#findings .record")).to_contain_text("<img src=x")
        expect(page.locator("#source")).to_contain_text("<b>bold</b>")

        assert not page.locator("img, #source b").count() and page.title() != "ran"
        assert page.evaluate("document.documentElement.scrollWidth") <= 360
        red = page.evaluate("getComputedStyle(document.body).backgroundColor.match(/\\d+/)[0]")
        assert (int(red) > 128) == (scheme == "light")
