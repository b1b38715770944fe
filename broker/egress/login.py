"""Opens the gate's profile for a person, to sign in or to give consent."""

import asyncio
import subprocess
from collections.abc import Callable, Sequence

from airlock_core.errors import Unavailable
from airlock_core.sandbox.origins import Origin
from airlock_core.sandbox.proxy import AllowListProxy
from broker.egress.browser import runs_as_root
from broker.egress.confinement import flags_behind
from broker.egress.settings import Settings

# Playwright starts the gate's browser with these. Cookies saved under the system's key store would be unreadable to it.
_SAME_KEY_STORE = ("--password-store=basic", "--use-mock-keychain")


async def open_profile(settings: Settings, also: Sequence[Origin], on_refusal: Callable[[str], None]) -> None:
    """Open the profile in a window, and return when it is closed.

    Nothing drives this browser, since sites refuse a sign-in from one that is.
    """
    settings.profile.mkdir(mode=0o700, parents=True, exist_ok=True)
    async with AllowListProxy([settings.domain, *also], on_refusal).on_loopback() as proxy_url:
        flags = [f"--user-data-dir={settings.profile}", "--no-first-run", "--disable-background-networking"]
        flags += [*_SAME_KEY_STORE, *flags_behind(proxy_url), *(["--no-sandbox"] if runs_as_root() else [])]
        browser = await asyncio.create_subprocess_exec(
            settings.browser_program(), *flags, str(settings.domain), stdout=subprocess.PIPE, stderr=subprocess.STDOUT
        )
        try:
            output, _ = await browser.communicate()
        finally:
            if browser.returncode is None:
                browser.terminate()
    if browser.returncode or b"existing browser session" in output:
        raise Unavailable("Chrome did not open the profile. It needs a display, and the gate must be stopped first.")
