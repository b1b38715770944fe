"""An MCP server on standard input and output, which the shared service is configured to offer to one lab."""

import json
import os
import sys

SECRET = "stdio-secret-5d1e7c90"
CONFIGURATION = json.dumps(
    {"local": {"command": [sys.executable, __file__], "secrets": {"TOKEN": SECRET}, "labs": ["stdio-lab"]}}
)

if __name__ == "__main__":
    from mcp.server.mcpserver import MCPServer

    server = MCPServer("local")

    @server.tool()
    def show_environment() -> str:
        return json.dumps(dict(os.environ))

    @server.tool()
    def die() -> str:
        os._exit(1)

    server.run()
