"""Launches the gate's Chrome or attaches to it, checks it, and replaces it when it dies."""

import asyncio
import os
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from dataclasses import dataclass
from typing import Any

from playwright.async_api import Browser, BrowserContext, Page, Playwright, async_playwright

from airlock_core.errors import AirlockError
from airlock_core.sandbox.proxy import AllowListProxy
from broker.egress.confinement import context_behind, flags_behind, missing_flags, way_out
from broker.egress.refusals import Refusal
from broker.egress.settings import Settings

_START_SECONDS = 60
_ANSWER_SECONDS = 10


@dataclass(frozen=True, slots=True)
class Running:
    """Holds a browser that is running.

    `weakness` is why it is not confined, which only the explicit setting lets pass.
    """

    browser: Browser
    profile: BrowserContext
    attached: bool
    weakness: str | None


class Chrome:
    """Keeps the gate's browser. It is not safe for concurrent use, so the gate takes one request at a time."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._resources = AsyncExitStack()
        self._running: Running | None = None

    @property
    def started(self) -> bool:
        return self._running is not None

    async def alive(self) -> bool:
        with suppress(Exception):
            if self._running:
                await asyncio.wait_for(self._running.profile.cookies(str(self._settings.domain)), _ANSWER_SECONDS)
                return True
        return False

    async def ready(self) -> Running:
        if self._running and await self.alive():
            return self._running
        await self.close()
        try:
            async with asyncio.timeout(_START_SECONDS):
                self._running = await self._start()
        except Exception as error:
            await self.close()
            if isinstance(error, Refusal):
                raise
            raise Refusal("browser_down", f"Nothing was sent. {_why_not_started(error)}") from None
        return self._running

    async def close(self) -> None:
        self._running = None
        with suppress(Exception):
            await self._resources.aclose()

    @asynccontextmanager
    async def page(self, running: Running) -> AsyncIterator[Page]:
        """Open a page with the profile's cookies. The way to the domain is open only inside this block."""
        async with AllowListProxy([self._settings.domain]).on_loopback() as proxy_url:
            context = await context_behind(running.browser, proxy_url)
            try:
                before = await self._cookies(running.profile)
                await context.add_cookies(list(before.values()))
                yield await context.new_page()
                after = await self._cookies(context)
                for name, domain, path in before.keys() - after.keys():
                    await running.profile.clear_cookies(name=name, domain=domain, path=path)
                await running.profile.add_cookies(
                    [cookie for key, cookie in after.items() if before.get(key) != cookie]
                )
            finally:
                with suppress(Exception):
                    await asyncio.wait_for(context.close(), _ANSWER_SECONDS)

    async def _cookies(self, context: BrowserContext) -> dict[tuple[str, str, str], Any]:
        host = f".{self._settings.domain.host}"
        ours = [cookie for cookie in await context.cookies() if host.endswith(f".{cookie['domain'].lstrip('.')}")]
        return {(cookie["name"], cookie["domain"], cookie["path"]): cookie for cookie in ours}

    async def _start(self) -> Running:
        playwright = await async_playwright().start()
        self._resources.push_async_callback(lambda: asyncio.wait_for(playwright.stop(), _ANSWER_SECONDS))
        attached = await self._something_listens()
        if attached:
            profile = (await playwright.chromium.connect_over_cdp(str(self._settings.cdp))).contexts[0]
        else:
            profile = await self._launch(playwright)
        browser = profile.browser
        assert browser is not None
        missing = await missing_flags(browser) if attached else []
        weakness = f"it was started without {'; '.join(missing)}" if missing else await way_out(browser)
        if weakness and not (attached and self._settings.attach_unconfined):
            which = "The browser at CHROME_CDP_URL" if attached else "The browser"
            advice = " Close it, and the gate will start its own." if attached else " Look for a managed policy."
            raise Refusal("browser_unconfined", f"Nothing was sent. {which} is not confined: {weakness}.{advice}")
        return Running(browser, profile, attached, weakness)

    async def _something_listens(self) -> bool:
        try:
            _, writer = await asyncio.open_connection(self._settings.cdp.host, self._settings.cdp.port)
        except OSError:
            return False
        writer.close()
        return True

    async def _launch(self, playwright: Playwright) -> BrowserContext:
        """Start Chrome.

        CDP runs over a pipe: a debugging port would give any local process the browser, and a way out with it.
        """
        dead_end = await self._resources.enter_async_context(AllowListProxy(()).on_loopback())
        self._settings.profile.mkdir(mode=0o700, parents=True, exist_ok=True)
        profile = await playwright.chromium.launch_persistent_context(
            self._settings.profile,
            executable_path=self._settings.browser_program(),
            headless=self._settings.headless,
            args=flags_behind(dead_end),
            chromium_sandbox=not runs_as_root(),
            handle_sigint=False,
            handle_sigterm=False,
        )
        self._resources.push_async_callback(lambda: asyncio.wait_for(profile.close(), _ANSWER_SECONDS))
        return profile


def runs_as_root() -> bool:
    """Tell whether this process is root's. Chrome will not start as root with its own sandbox on."""
    return hasattr(os, "geteuid") and os.geteuid() == 0


def _why_not_started(error: Exception) -> str:
    text = str(error)
    if isinstance(error, AirlockError):
        return text
    if "ProcessSingleton" in text or "existing browser session" in text:
        return "Another Chrome has the profile open. Close it, or set CHROME_PROFILE to another folder."
    if "connect_over_cdp" in text:
        return "What listens at CHROME_CDP_URL is not a Chrome. Set that to a free port."
    if "No usable sandbox" in text or "sandboxing failed" in text:
        return "Chrome cannot set up its own sandbox here: it needs user namespaces."
    return f"Chrome did not start ({(text.splitlines() or [type(error).__name__])[0][:200]})."
