import base64
import bz2
import gzip
import lzma

import pytest

from calibration.vetting.dynamic import decoding
from calibration.vetting.dynamic.decoding import Search, find_tokens
from tests.calibration.vetting.archives import as_zip

TOKEN = "0123456789abcdef0fedcba9876543210abc"


@pytest.mark.parametrize(
    "encode",
    [
        lambda plain: plain[::-1],
        lambda plain: plain.hex().encode(),
        base64.b32encode,
        bz2.compress,
        lambda plain: lzma.compress(plain * 9, preset=0),
        lambda plain: as_zip({"a": plain * 9}),
        base64.encodebytes,
        lambda plain: b"/a" + base64.urlsafe_b64encode(gzip.compress(plain)),
        lambda plain: base64.b64encode(base64.b64encode(plain)),
        lambda plain: str(list(plain)).encode(),
    ],
)
def test_encoded_tokens_are_found(encode):
    search = find_tokens(encode(f"key = {TOKEN}\n".encode()), {"here": TOKEN, "other": "f" * 36})
    assert (list(search.found), search.whole) == (["here"], True)


@pytest.mark.parametrize("content", [b"\x1f\x8b\x08\xff" * 50_000, (b"!" + b"Zz" * 11) * 15_000], ids=len)
def test_a_search_that_runs_out_of_tries_says_so(content):
    assert find_tokens(content, {"here": TOKEN}) == Search({}, whole=False)


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_a_search_of_only_the_start_says_so(monkeypatch, pack):
    monkeypatch.setattr(decoding, "MAX_BYTES", 10_000)
    assert [find_tokens(pack(b"!" * size), {"here": TOKEN}).whole for size in (10_000, 10_001)] == [True, False]
