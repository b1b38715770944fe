"""Reads the gate's settings, all from the environment."""

import shutil
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from airlock_core.errors import BadInput, Unavailable
from airlock_core.sandbox.origins import Origin, named_origin, origin_of

MIN_TOKEN_LENGTH = 16

_BROWSERS = (
    "google-chrome",
    "google-chrome-stable",
    "chromium",
    "chromium-browser",
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
    "/Applications/Chromium.app/Contents/MacOS/Chromium",
)
_SWITCH = dict.fromkeys(("1", "true", "yes", "on"), True) | dict.fromkeys(("0", "false", "no", "off"), False)


@dataclass(frozen=True, slots=True)
class Settings:
    domain: Origin
    search_path: str
    result_selector: str
    no_results_text: str
    allow_fetch: bool
    max_results: int
    requests_per_minute: int
    page_seconds: int
    cdp: Origin
    attach_unconfined: bool
    profile: Path
    browser: str | None
    headless: bool
    audit_file: Path | None
    token: str | None = field(repr=False)

    def browser_program(self) -> str:
        for name in [self.browser] if self.browser else _BROWSERS:
            if path := shutil.which(name):
                return path
        raise Unavailable("Chrome was not found. Install Chrome or Chromium, or set AIRLOCK_EGRESS_BROWSER to it.")


def read_settings(environ: Mapping[str, str]) -> Settings:
    def text(name: str, default: str = "") -> str:
        return environ.get(name, "").strip() or default

    def number(name: str, default: int, most: int) -> int:
        value = text(name, str(default))
        if not (value.isdecimal() and len(value) < 9 and 1 <= int(value) <= most):
            raise BadInput(f"{name} must be a whole number from 1 to {most}.")
        return int(value)

    def switch(name: str, default: str) -> bool:
        if (value := text(name, default).lower()) not in _SWITCH:
            raise BadInput(f"{name} must be 1 or 0.")
        return _SWITCH[value]

    def place(name: str, default: str = "") -> Path:
        try:
            return Path(text(name, default)).expanduser().absolute()
        except (RuntimeError, ValueError):
            raise BadInput(f"{name} starts with ~, but that home folder is not known.") from None

    address = text("AIRLOCK_EGRESS_DOMAIN", "https://www.google.com")
    domain = named_origin(address, "AIRLOCK_EGRESS_DOMAIN")
    if any(mark in address.partition("://")[2].rstrip("/") for mark in "/?#"):
        raise BadInput("AIRLOCK_EGRESS_DOMAIN may have no path: the gate allows a whole origin.")
    path = text("AIRLOCK_SEARCH_PATH", "/search?q={q}")
    if not path.startswith("/") or "{q}" not in path or origin_of(f"{domain}{path}") != domain:
        raise BadInput("AIRLOCK_SEARCH_PATH must start with / and hold {q}, as in /search?q={q}.")
    token = text("AIRLOCK_EGRESS_TOKEN")
    if token and (len(token) < MIN_TOKEN_LENGTH or not token.isascii()):
        raise BadInput(f"AIRLOCK_EGRESS_TOKEN must be at least {MIN_TOKEN_LENGTH} ASCII characters.")
    return Settings(
        domain=domain,
        search_path=path,
        result_selector=text("AIRLOCK_RESULT_SELECTOR", "div#search a:has(h3)"),
        no_results_text=text("AIRLOCK_NO_RESULTS_TEXT", "did not match any documents"),
        allow_fetch=switch("AIRLOCK_ALLOW_FETCH", "1"),
        max_results=number("AIRLOCK_MAX_RESULTS", 10, 100),
        requests_per_minute=number("AIRLOCK_EGRESS_RATE", 30, 6000),
        page_seconds=number("AIRLOCK_EGRESS_TIMEOUT", 30, 300),
        cdp=named_origin(text("CHROME_CDP_URL", "http://localhost:9222"), "CHROME_CDP_URL"),
        attach_unconfined=switch("AIRLOCK_EGRESS_ATTACH_UNCONFINED", "0"),
        profile=place("CHROME_PROFILE", "~/airlock-chrome-profile"),
        browser=text("AIRLOCK_EGRESS_BROWSER") or None,
        headless=switch("AIRLOCK_EGRESS_HEADLESS", "1"),
        audit_file=place("AIRLOCK_EGRESS_AUDIT") if text("AIRLOCK_EGRESS_AUDIT") else None,
        token=token or None,
    )
