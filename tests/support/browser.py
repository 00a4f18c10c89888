"""Headless Chromium and Firefox, for the tests of pages."""

import shutil
from contextlib import ExitStack, contextmanager

import pytest
from playwright.sync_api import sync_playwright

FLAGS = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-gpu",
    "--disable-quic",
    "--disable-sync",
    "--no-first-run",
]


def on_path(*names):
    return next(filter(None, map(shutil.which, names)), None)


def launched(kind, color_scheme="light"):
    """The browser on PATH. Failing that, Chromium is what `playwright install` fetched."""
    if kind.name == "chromium":
        path = on_path("chromium", "chromium-browser", "google-chrome")
        return kind.launch(executable_path=path, args=FLAGS)
    path = on_path("firefox-esr", "firefox") or pytest.skip("Firefox is not installed")
    settings = {
        "layout.css.prefers-color-scheme.content-override": int(color_scheme == "light"),
        "ui.prefersReducedMotion": 1,  # or a smooth scroll may take a button from under a click
    }
    return kind.launch(channel="moz-firefox", executable_path=path, firefox_user_prefs=settings)


@pytest.fixture(scope="module", params=["chromium", "firefox"])
def browser(request):
    with sync_playwright() as playwright, launched(playwright[request.param]) as started:
        yield started


@contextmanager
def opened(browser, url, width=1200, height=900, expected=None, **options):
    """A page at `url`. The test fails if it throws, or logs an error but the expected one."""
    errors = []
    with ExitStack() as stack:
        if browser.browser_type.name == "firefox" and options.get("color_scheme") == "dark":
            browser = stack.enter_context(launched(browser.browser_type, "dark"))
        context = browser.new_context(viewport={"width": width, "height": height}, **options)
        page = stack.enter_context(context).new_page()
        page.on("pageerror", lambda error: errors.append(error))
        page.on("console", lambda line: errors.append(line.text) if line.type == "error" else None)
        page.goto(url)
        yield page
    assert not [each for each in errors if not (expected and expected in str(each))]
