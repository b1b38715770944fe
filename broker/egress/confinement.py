"""Holds the flags that leave Chrome no way out but its proxy, and the check that a running one really has none."""

import asyncio

from playwright.async_api import Browser, BrowserContext

from airlock_core.sandbox.proxy import AllowListProxy

NO_BYPASS = "<-loopback>"  # takes away Chrome's own exemption of loopback and link-local addresses
CONFINING_FLAGS = (
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    "--disable-quic",
)

_GATHERS_UDP = """async () => {
  const peer = new RTCPeerConnection();
  peer.createDataChannel("check");
  const found = new Promise(done => peer.onicecandidate = ({candidate}) => {
    if (!candidate || candidate.protocol === "udp") done(Boolean(candidate));
  });
  await peer.setLocalDescription();
  return found;
}"""


def flags_behind(proxy_url: str) -> list[str]:
    return [f"--proxy-server={proxy_url}", f"--proxy-bypass-list={NO_BYPASS}", *CONFINING_FLAGS]


async def context_behind(browser: Browser, proxy_url: str) -> BrowserContext:
    """Open a private browser context behind the proxy.

    It leaves no history or cache, and its workers and windows end with it.
    """
    return await browser.new_context(proxy={"server": proxy_url, "bypass": NO_BYPASS}, accept_downloads=False)


async def missing_flags(browser: Browser) -> list[str]:
    session = await browser.new_browser_cdp_session()
    command_line = (await session.send("SystemInfo.getInfo"))["commandLine"] + " "
    await session.detach()
    # Of a flag that is given twice, the last counts.
    return [
        flag
        for flag in CONFINING_FLAGS
        if not command_line[command_line.rfind(f" {flag.partition('=')[0]}") :].startswith(f" {flag} ")
    ]


async def way_out(browser: Browser) -> str | None:
    """Say how the browser can get past its proxy, if it can.

    This is tried on a listener of the gate's own, as a managed policy or an extension can overrule a flag.
    """
    reached: list[bool] = []
    refused: list[str] = []

    def note_connection(_reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        reached.append(True)
        writer.close()

    trap = await asyncio.start_server(note_connection, "127.0.0.1", 0)
    address = f"127.0.0.1:{trap.sockets[0].getsockname()[1]}"
    async with (
        trap,
        AllowListProxy((), refused.append).on_loopback() as url,
        await context_behind(browser, url) as context,
    ):
        page = await context.new_page()
        if await page.evaluate(_GATHERS_UDP):
            return "WebRTC can send UDP past the proxy"
        await asyncio.gather(page.goto(f"http://{address}/", wait_until="commit"), return_exceptions=True)
    return None if address in refused and not reached else "its requests do not go through the gate's proxy"
