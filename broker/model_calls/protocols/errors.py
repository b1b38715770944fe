"""Writes Airlock's own errors as each kind of provider writes its errors, so that SDKs raise their usual ones."""

from typing import Any

from airlock_core.errors import AirlockError

_TYPES = {
    400: "invalid_request_error",
    401: "authentication_error",
    403: "permission_error",
    404: "not_found_error",
    413: "request_too_large",
    429: "rate_limit_error",
}


def error_body(kind: str, error: AirlockError) -> dict[str, Any]:
    about = {"type": _TYPES.get(error.status, "api_error"), "message": f"Airlock: {error.detail}", "code": error.code}
    return {"type": "error", "error": about} if kind == "anthropic" else {"error": {**about, "param": None}}
