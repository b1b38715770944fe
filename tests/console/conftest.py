import pytest

from tests.support import program

BROWSERS = ["chromium-headless-shell", "chromium", "chromium-browser", "google-chrome"]
"""The first is Chromium without its windows and menus, and takes two thirds of the time."""
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]


@pytest.fixture(scope="module")
def chromium():
    """For one module at a time: while Playwright's loop runs, this thread can use no other loop and no database."""
    path = program(*BROWSERS)
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=[*QUIET, "--disable-gpu"])


@pytest.fixture
def visitors(chromium):
    """Opens a browser profile of its own for each person. Any error in their consoles fails the test."""
    from tests.console.visitors import Visitor

    opened = []

    def new(url):
        opened.append(Visitor(chromium, url))
        return opened[-1]

    yield new
    for visitor in opened:
        visitor.page.context.close()
    faults = [fault for visitor in opened for fault in visitor.faults]
    assert not faults, "\n".join(faults)
