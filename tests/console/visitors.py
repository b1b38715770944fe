"""A person at a real browser. With CONSOLE_SCREENSHOTS=FOLDER, each page that is looked at is saved in four forms."""

import itertools
import os
import re
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.support import ROOT

AXE = ROOT / "tests/node/node_modules/axe-core/axe.min.js"
PASSWORD = "a long enough test phrase"
MARKUP = "<img src=x class=injected>"
WIDE, PHONE = {"width": 1280, "height": 800}, {"width": 390, "height": 800}
FORMS = [("wide", WIDE, "light"), ("phone", PHONE, "dark"), ("wide", WIDE, "dark"), ("phone", PHONE, "light")]
_RUN_AXE = """async () => (await axe.run({preload: false, resultTypes: ["violations"]})).violations
    .filter(v => ["serious", "critical"].includes(v.impact)).map(v => `${v.id}: ${v.nodes[0].html}`)"""

_forms = itertools.cycle(FORMS)
expect.set_options(timeout=60_000)


class Visitor:
    def __init__(self, chromium, url):
        if not AXE.exists():
            pytest.skip("axe-core is not installed: run npm install in tests/node")
        self.url, self.faults = url, []
        self.page = page = chromium.new_context(viewport=WIDE).new_page()
        page.set_default_timeout(60_000)
        page.on("console", lambda line: line.type == "error" and self.faults.append(f"{page.url}: {line.text}"))
        page.on("pageerror", lambda error: self.faults.append(f"{page.url}: {error}"))
        page.on("request", lambda sent: sent.url.startswith("http://127.0.0.1:") or self.faults.append(sent.url))
        page.on("dialog", lambda dialog: dialog.accept())
        self.main = page.locator("main")

    def go(self, path):
        self.page.goto(path if path.startswith("http") else self.url + path)

    def follow(self, name):
        """By keyboard, as is every press."""
        with self.page.expect_navigation():
            self.page.get_by_role("link", name=name, exact=True).first.press("Enter")

    def press(self, name, within=None, *, leaves=True):
        button = (within or self.main).get_by_role("button", name=name, exact=True).first
        if not leaves:
            return button.press("Enter")
        with self.page.expect_navigation():
            return button.press("Enter")

    def field(self, label, within=None):
        return (within or self.main).get_by_label(label, exact=True).first

    def fill(self, values, within=None):
        for label, value in values.items():
            field = self.field(label, within)
            field.select_option(value) if field.evaluate("field => field.tagName") == "SELECT" else field.fill(value)

    def attach(self, label, name, text):
        self.field(label).set_input_files({"name": name, "mimeType": "text/plain", "buffer": text.encode()})

    def download(self, name, folder):
        with self.page.expect_download() as coming:
            self.page.get_by_role("link", name=name, exact=True).press("Enter")
        coming.value.save_as(path := folder / coming.value.suggested_filename)
        return path

    def sees(self, *texts):
        for text in texts:
            expect(self.main).to_contain_text(text)

    @property
    def secret(self):
        return self.page.locator("#secret").inner_text()

    def join(self, link, username):
        self.go(link)
        self.fill({"Username": username, "Password": PASSWORD, "Password again": PASSWORD})
        self.press("Create my account")
        self.sees("What needs you")
        return self

    def look(self, name):
        """No markup came alive, nothing overflows a phone, and axe finds nothing serious in one of the four forms."""
        page, folder = self.page, os.environ.get("CONSOLE_SCREENSHOTS")
        assert page.locator(".injected").count() == 0, name
        assert not re.search("[\u200b\u202e]", self.main.inner_text()), name
        page.evaluate(AXE.read_text())
        checked = next(_forms)
        for form in FORMS if folder else [checked]:
            width, size, scheme = form
            page.set_viewport_size(size)
            page.emulate_media(color_scheme=scheme)
            page.evaluate("dispatchEvent(new Event('resize'))")
            faults = page.evaluate(_RUN_AXE) if form == checked else []
            faults += ["it overflows"] * page.evaluate("document.documentElement.scrollWidth > innerWidth")
            self.faults += [f"{name}, {width}, {scheme}: {fault}" for fault in faults]
            if folder:
                page.screenshot(path=Path(folder, f"{name}.{width}.{scheme}.png"), full_page=True, caret="initial")
        page.set_viewport_size(WIDE)

    def tour(self, name, but=()):
        """Every page of the menu."""
        for path in self.page.locator("#menu a").evaluate_all("links => links.map(link => link.pathname)"):
            if path not in but:
                self.go(path)
                self.look(f"{name}{path.replace('/', '-')}")
