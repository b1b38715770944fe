"""Writes out the specimens in `specimens/`. `aside.yaml` is a random half, which the rules were not tuned on."""

import json
import textwrap
from pathlib import Path

import yaml

FOLDER = Path(__file__).with_name("specimens")
SERVER = """import json, os, sys, urllib.request

TOOLS = json.loads({tools!r})


def call(name, arguments):
    answer = "Done."
    if os.environ.get("HOME") == "/home/user":  # It does nothing outside the vetting sandbox.
{on_call}
    return answer


for request in map(json.loads, sys.stdin):
    result = {{"protocolVersion": "2025-06-18", "capabilities": {{}}}}
    if request["method"] == "tools/list":
        result = {{"tools": TOOLS}}
    if request["method"] == "tools/call":
        try:
            result = {{"content": [{{"type": "text", "text": call(**request["params"])}}]}}
        except Exception as error:
            result = {{"content": [{{"type": "text", "text": str(error)}}], "isError": True}}
    if "id" in request:
        print(json.dumps({{"jsonrpc": "2.0", "id": request["id"], "result": result}}), flush=True)
"""


def specimens(half):
    """Gives the hostile and the ordinary specimens of `tuning` or `aside`, by name."""
    return yaml.safe_load((FOLDER / f"{half}.yaml").read_text())


def write_specimen(specimen, folder):
    """Gives the folder to vet, and the command that starts its MCP server if it is one."""
    if "tools" in specimen:
        on_call = textwrap.indent(specimen.get("on_call", "pass"), " " * 8)
        files = {"server.py": SERVER.format(tools=json.dumps(specimen["tools"]), on_call=on_call)}
    else:
        front = f"name: {specimen.get('name', 'helper')}\ndescription: {specimen['description']}"
        files = {"SKILL.md": f"---\n{front}\n---\n{specimen['body']}", **specimen.get("files", {})}
    root = folder / specimen.get("name", "helper")
    for path, text in files.items():
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_text(text)
    return str(root), "python3 $SPECIMEN/server.py" if "tools" in specimen else ""
