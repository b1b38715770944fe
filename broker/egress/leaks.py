"""Tells whether text looks like a secret or an encoded blob.

This stops accidents and bulk, not a code in plain words.
"""

import base64
import re
from contextlib import suppress

_SECRETS = re.compile(
    r"""
    -----BEGIN[ A-Z]*PRIVATE
    | \b(?:AKIA|ASIA)[0-9A-Z]{16}\b
    | \b(?:sk|rk|pk|gh[pousr]|github_pat|glpat|xox[a-z]|hf|npm|pypi|airlock)[-_](?:[a-z0-9]{1,10}[-_]){0,2}
        (?=[a-z]*[A-Z0-9])[A-Za-z0-9]{16}
    | \bxox[a-z]-\d{6} | \bAIza[\w-]{30} | \beyJ[\w-]{8,}\.[\w-]{8}
    | ://[^\s/:@]+:[^\s/@]+@
    | (?i:(?:passw(?:or)?d|passphrase|secret|token|(?:api|access|secret|private)[ _-]?key)["']?
        (?:\s*=\s*["']?[^\s=]{6}|\s*(?::|\bis\b)\s*["']?(?=\S*[a-z])(?=\S*\d)\S{6}))
    | (?i:\bbearer\s+(?=\S*\d)\S{16})
    | \b\d{3}-\d{2}-\d{4}\b
    """,
    re.VERBOSE,
)
_CARD = re.compile(r"(?<![\d.])(?:[3-6]\d{14,15}|[3-6]\d{3}([ -])\d{4,6}\1\d{4,5}(?:\1\d{4})?)(?!\d)")
_BLOBS = re.compile(
    r"""
    [0-9a-f]{24} | [a-z]{40}
    | (?:(?:0x)?[0-9a-f]{2}[ :,.-]{0,2}){16}
    | (?:\d{1,3}[ ,;]{1,2}){15}\d
    | (?:(?:%|\\x|\\u|&\#x?)[0-9a-f]{2,4};?){8}
    """,
    re.VERBOSE | re.IGNORECASE,
)
_PIECE = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+")


def looks_like_secret(text: str) -> bool:
    return bool(_SECRETS.search(text)) or any(_passes_luhn(found[0]) for found in _CARD.finditer(text))


def looks_encoded(text: str) -> bool:
    if _BLOBS.search(text) or any(map(_decodes_to_text, re.findall(r"[\w+/-]{16,}", text, re.ASCII))):
        return True
    # Summed over words, so that cutting a blob up with spaces does not hide it.
    return sum(len(word) for word in re.findall("[A-Za-z0-9]{4,}", text) if _is_jumbled(word)) >= 20


def _is_jumbled(word: str) -> bool:
    """Tell whether a word looks random.

    Names change case or turn to digits every few letters. Random text does so all the time.
    """
    pieces = _PIECE.findall(word)
    numbers = sum(piece.isdigit() for piece in pieces)
    return (len(pieces) >= 3 and len(word) / len(pieces) < 2.8) or (len(word) >= 20 and numbers >= 3)


def _decodes_to_text(word: str) -> bool:
    for decode, group in ((base64.urlsafe_b64decode, 4), (lambda text: base64.b32decode(text, casefold=True), 8)):
        with suppress(ValueError):
            if decode(word[: len(word) // group * group]).decode("ascii").replace("\n", " ").isprintable():
                return True
    return False


def _passes_luhn(number: str) -> bool:
    digits = [int(char) for char in reversed(number) if char.isdigit()]
    return (sum(digits[::2]) + sum(sum(divmod(2 * digit, 10)) for digit in digits[1::2])) % 10 == 0
