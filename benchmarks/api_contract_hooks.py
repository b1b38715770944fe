"""Schemathesis's hooks: no generated address is ever fetched, and the key in use is never revoked."""

import os

import schemathesis

FETCHED = ("url", "token_url", "openapi")


def _to_own_listener(value):
    if isinstance(value, list):
        return [_to_own_listener(item) for item in value]
    if isinstance(value, dict):
        return {
            key: os.environ["OWN_LISTENER"] if key in FETCHED and isinstance(item, str) else _to_own_listener(item)
            for key, item in value.items()
        }
    return value


@schemathesis.hook
def before_call(context, case, kwargs):
    case.body = _to_own_listener(case.body)
    if (case.path_parameters or {}).get("id") == os.environ["OWN_KEY_ID"]:
        case.path_parameters["id"] = "another"
