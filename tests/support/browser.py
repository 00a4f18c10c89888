"""Headless Chromium, for the tests of pages."""

import shutil
from contextlib import contextmanager

from playwright.sync_api import sync_playwright

FLAGS = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-gpu",
    "--disable-quic",
    "--disable-sync",
    "--no-first-run",
]


@contextmanager
def chromium():
    """The browser on PATH or, failing that, the one that `playwright install chromium` fetched."""
    names = ("chromium", "chromium-browser", "google-chrome")
    path = next(filter(None, map(shutil.which, names)), None)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=path, args=FLAGS)
        try:
            yield browser
        finally:
            browser.close()


@contextmanager
def opened(browser, url, width=1200, height=900, expected=None, **options):
    """A page at `url`. The test fails if it throws, or logs an error but the expected one."""
    errors = []
    with browser.new_context(viewport={"width": width, "height": height}, **options) as context:
        page = context.new_page()
        page.on("pageerror", errors.append)
        page.on("console", lambda line: errors.append(line.text) if line.type == "error" else None)
        page.goto(url)
        yield page
    assert not [each for each in errors if not (expected and expected in str(each))]
