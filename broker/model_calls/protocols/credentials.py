"""Says how each kind of provider takes its key."""


def credential_for(kind: str, key: str) -> dict[str, str]:
    if kind == "anthropic":
        return {"header": "x-api-key", "value": key}
    return {"header": "Authorization", "value": f"Bearer {key}"}
