"""The servers that `broker_calls.py` and `load.py` start: `echo PORT`, `http PORT`, or `proxy PORT URL` for
FastMCP's."""

import sys


def echo(port):
    import uvicorn
    from mcp.server.mcpserver import MCPServer

    server = MCPServer("echo", log_level="ERROR")

    @server.tool()
    async def echo(text: str) -> str:
        return text

    uvicorn.run(
        server.streamable_http_app(stateless_http=True, json_response=True),
        host="127.0.0.1",
        port=port,
        log_level="error",
    )


def http(port):
    from aiohttp import web

    async def answer(request):
        return web.json_response(await request.json())

    application = web.Application()
    application.router.add_post("/", answer)
    web.run_app(application, host="127.0.0.1", port=port, print=None)


async def proxy(port, url):
    import uvicorn
    from fastmcp import Client
    from fastmcp.server.providers.proxy import FastMCPProxy

    async with Client(url) as connected:
        application = FastMCPProxy(client_factory=lambda: connected).http_app(stateless_http=True, json_response=True)
        await uvicorn.Server(uvicorn.Config(application, host="127.0.0.1", port=port, log_level="error")).serve()


if __name__ == "__main__":
    kind, port = sys.argv[1], int(sys.argv[2])
    if kind == "proxy":
        import uvloop

        uvloop.run(proxy(port, sys.argv[3]))
    else:
        {"echo": echo, "http": http}[kind](port)
