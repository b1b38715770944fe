"""The servers that benchmarks start: `echo PORT`, `http PORT`, `model PORT`, or `proxy PORT URL` for FastMCP's."""

import asyncio
import json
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


def model(port):
    """Stream 20 pieces, spread over the request's `seconds` if it has that field."""
    from aiohttp import web

    def event(**fields):
        return (
            f"data: {json.dumps({'id': 'c', 'object': 'chat.completion.chunk', 'model': 'm1', **fields})}\n\n".encode()
        )

    async def answer(request):
        body, response = await request.json(), web.StreamResponse(headers={"Content-Type": "text/event-stream"})
        await response.prepare(request)
        for _ in range(20):
            await response.write(event(choices=[{"index": 0, "delta": {"content": "word "}, "finish_reason": None}]))
            await asyncio.sleep(body.get("seconds", 0) / 20)
        await response.write(event(choices=[{"index": 0, "delta": {}, "finish_reason": "stop"}]))
        await response.write(event(choices=[], usage={"prompt_tokens": 30_000, "completion_tokens": 20}))
        await response.write(b"data: [DONE]\n\n")
        return response

    application = web.Application()
    application.router.add_post("/chat/completions", answer)
    web.run_app(application, host="127.0.0.1", port=port, print=None, access_log=None)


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
        {"echo": echo, "http": http, "model": model}[kind](port)
