from playwright.sync_api import expect
from support.browser import browser  # noqa: F401 - a fixture

expect.set_options(timeout=120_000)  # a diagnosis on a busy machine
