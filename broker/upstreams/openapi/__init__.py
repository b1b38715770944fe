"""Reads an HTTP API's tools from its OpenAPI 3 document: each operation is one. Start at `operations.py`."""

from broker.upstreams.openapi.operations import read_operations, tools_in

__all__ = ["read_operations", "tools_in"]
