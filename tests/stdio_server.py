"""An MCP server on standard input and output, which the shared service is configured to offer to one lab."""

import asyncio
import json
import os
import sys

SECRET = "stdio-secret-5d1e7c90"
CONFIGURATION = json.dumps(
    {"local": {"command": [sys.executable, __file__], "secrets": {"TOKEN": SECRET}, "labs": ["stdio-lab"]}}
)

if __name__ == "__main__":
    from mcp.server.mcpserver import Context, MCPServer

    server = MCPServer("local")

    @server.tool()
    def show_environment() -> str:
        return json.dumps(dict(os.environ))

    @server.tool()
    def die() -> str:
        os._exit(1)

    cancelled = []

    @server.tool()
    def show_process() -> str:
        return json.dumps([os.getpid(), len(cancelled)])

    @server.tool()
    async def wait(seconds: float, context: Context) -> str:
        await context.report_progress(1, 2, f"Half of {SECRET}")
        try:
            await asyncio.sleep(seconds)
        except asyncio.CancelledError:
            cancelled.append(seconds)
            raise
        return "Waited."

    @server.tool(name="count things")
    def count() -> int:
        return 1

    server._tool_manager.get_tool("count things").output_schema["required"] = ["missing"]
    server.run()
