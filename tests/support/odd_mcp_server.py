"""A server over stdio with tools that no SDK would let one write, and others that hang, crash or flood."""

import json
import os
import sys

ANYTHING = {"type": "object"}
SCHEMAS = {
    "x" * 67: ANYTHING,
    "查 訂單": ANYTHING,
    "查 庫存": ANYTHING,
    "no_items": {"type": "object", "properties": {"tags": {"type": "array"}}},
    "endless": {"type": "object", "properties": {"next": {"$ref": "#"}}},
    "odd_property": {"type": "object", "properties": {"filter[0] name": {"type": ["string", "null"]}}},
    "no_schema": None,
    "null": {"$ref": "#/$defs/a", "properties": None, "$defs": {"a": {"properties": {"b": {}}}}},
    **dict.fromkeys(["pid", "hang", "crash", "flood"], ANYTHING),
}
TOOLS = [{"name": name, "inputSchema": each, "annotations": {"readOnlyHint": True}} for name, each in SCHEMAS.items()]


def answer(method, params):
    match method, params.get("name"):
        case "initialize", _:
            about = {"serverInfo": {"name": "odd", "version": "1"}, "capabilities": {"tools": {}}}
            return {"result": {"protocolVersion": "2025-06-18", **about}}
        case "tools/list", _:
            return {
                "result": {
                    "tools": [*TOOLS, {"name": "act", "inputSchema": ANYTHING}, {"description": "It has no name."}]
                }
            }
        case "tools/call", "hang":
            return None
        case "tools/call", "crash":
            os._exit(1)
        case "tools/call", "flood":
            while True:
                sys.stdout.write("x" * 2**20)
        case "tools/call", name:
            return {"result": {"content": [{"type": "text", "text": str(os.getpid()) if name == "pid" else name}]}}
    return {"error": {"code": -32601, "message": "No such method"}}


for line in sys.stdin:
    asked = json.loads(line)
    if "id" in asked and (reply := answer(asked["method"], asked.get("params") or {})):
        print(json.dumps({"jsonrpc": "2.0", "id": asked["id"], **reply}), flush=True)  # noqa: T201
