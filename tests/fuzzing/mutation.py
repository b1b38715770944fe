"""Changes an input a little. JSON is changed by its structure as well as by its bytes."""

import json

ODD_VALUES = [
    *(None, True, 0, -1, 2**63, 10**30, 1e308, float("nan")),
    *("", "\0", "\ud800", "x" * 5000, "9999-99-99"),
    *([], {}, [[]], [None], {"": {}}),
]
ODD_BYTES = [*(bytes([byte]) for byte in b"\",\n\0\xff{[\\-|;'(`+"), b"9" * 30, b"&a ", b"*a", b"\xe2\x80\xa8"]


def mutated(seed, chance):
    for _ in range(chance.choice([1, 1, 2, 4])):
        seed = (seed[:1] in b"[{" and chance.random() < 0.8 and _by_structure(seed, chance)) or _by_bytes(seed, chance)
    return seed


def _by_structure(seed, chance):
    for lines in ([seed], seed.split(b"\n")):
        at = chance.randrange(len(lines))
        try:
            lines[at] = json.dumps(_other_value(json.loads(lines[at]), chance)).encode()
            return b"\n".join(lines)
        except (ValueError, RecursionError):
            continue
    return None


def _other_value(value, chance):
    if isinstance(value, dict | list) and value and chance.random() < 0.88:
        key = chance.choice(list(value) if isinstance(value, dict) else range(len(value)))
        if chance.random() < 0.1:
            del value[key]
        else:
            value[key] = _other_value(value[key], chance)
        return value
    if isinstance(value, str) and value and chance.random() < 0.5:
        return _by_bytes(value.encode(errors="replace"), chance).decode(errors="replace")
    return json.loads(json.dumps(chance.choice([*ODD_VALUES, [value], {"a": value}])))


def _by_bytes(seed, chance):
    at, other = chance.randrange(len(seed) + 1), chance.randrange(len(seed) + 1)
    odd, copied = chance.choice(ODD_BYTES), seed[other : other + chance.randrange(60)]
    piece = chance.choice([odd, odd * 300, copied, b"", chance.randbytes(1)])
    return seed[:at] + piece + seed[at + chance.choice([0, 1, 1, 8]) :]
