import base64
import random

import pytest

from airlock_core.errors import BadInput
from airlock_core.sandbox.origins import Origin
from broker.egress.refusals import Refusal
from broker.egress.screening import RateLimit, clean_query, clean_url
from broker.egress.settings import read_settings

SITE = Origin("https", "site.test", 443)


def status(clean, *arguments):
    try:
        clean(*arguments)
    except Refusal as refusal:
        return refusal.code
    return "ok"


@pytest.mark.parametrize(
    "query",
    [
        "AbstractSingletonProxyFactoryBean ERR_TUNNEL_CONNECTION_FAILED XMLHttpRequestEventTarget",
        "CVE-2024-3094 xz 5.6.1 site:github.com",
        "how to reset password: forgot admin token expired",
        "sk-learn pipeline python3.11 x86_64 utf8mb4 sha256sum i18n k8s log4j2",
        "TLS_ECDHE_RSA_WITH_AES_256_GCM_SHA384 vs ChaCha20Poly1305",
        "meta-llama/Llama-3.1-70B-Instruct on H100 vs A100 80GB",
        "Donaudampfschifffahrtsgesellschaft 東京 天気 погода",
        "ISBN 978-0-13-468599-1 error 0x80070005 100% cpu",
    ],
)
def test_ordinary_query_passes_unchanged(query):
    assert clean_query(query) == query


@pytest.mark.parametrize(
    "secret",
    [
        "AKIA" + "IOSFODNN7EXAMPLE",
        "ghp_" + "a1" * 18,
        "sk-" + "ant-api03-" + "Ab" * 12,
        "-----BEGIN RSA " + "PRIVATE KEY-----",
        "postgres://me:" + "pw@db.test/x",
        "DB_PASSWORD=" + "hunter22",
        "my password is hunter22",
        "4111 1111 1111 1111",
        "ＡＫＩＡ" + "IOSF\u200bODNN7EXAMPLE",
        "%41KIA" + "IOSFODNN7EXAMPLE",
        "AKIA" + "IOSF%E2%80%8BODNN7EXAMPLE",
    ],
)
def test_secret_is_refused(secret):
    assert status(clean_query, f"what is {secret} for") == "refused_secret"


def in_groups(text):
    return " ".join(text[at : at + 8] for at in range(0, len(text), 8))


ENCODINGS = {
    "hex": bytes.hex,
    "spaced hex": lambda raw: raw.hex(" "),
    "decimal": lambda raw: " ".join(map(str, raw)),
    "base64": lambda raw: base64.b64encode(raw).decode(),
    "base64 in groups": lambda raw: in_groups(base64.b64encode(raw).decode()),
    "base32": lambda raw: base64.b32encode(raw).decode().lower(),
}


@pytest.mark.parametrize("name", ENCODINGS)
def test_nearly_every_encoded_key_is_refused(name):
    source = random.Random(1)
    passed = sum(status(clean_query, ENCODINGS[name](source.randbytes(32))) == "ok" for _ in range(1000))
    print(f"{name}: {passed} of 1000 passed")
    assert passed <= 20
    assert status(clean_query, ENCODINGS[name](b"the launch is on the ninth of May")) == "refused_encoded"


@pytest.mark.parametrize(
    ("query", "expected"), [("\u200b \U000e0041", "bad_request"), (None, "bad_request"), ("it " * 90, "too_long")]
)
def test_empty_or_long_query_is_refused(query, expected):
    assert status(clean_query, query) == expected


def test_address_is_rebuilt_on_the_domain():
    assert (
        clean_url("HTTPS://SITE.test:443//other.test?q=caf%C3%A9#part", SITE)
        == "https://site.test//other.test?q=caf%C3%A9"
    )


@pytest.mark.parametrize(
    ("url", "expected"),
    [
        *(
            (url, "off_domain")
            for url in ("//other.test", "http://site.test", "https://site.test:444", "/\\other.test")
        ),
        *(
            (url, "off_domain")
            for url in ("https://site.test@other.test", "file:///a", "view-source:https://site.test")
        ),
        ("/?q=%2541KIA" + "IOSFODNN7EXAMPLE", "refused_secret"),
        ("/?q=%F3%A0%81%81", "refused_encoded"),
        ("/?q=%ff%fe", "refused_encoded"),
        ("/a" * 300, "too_long"),
    ],
)
def test_address_is_screened_like_a_query(url, expected):
    assert status(clean_url, url, SITE) == expected


def test_rate_counts_any_sixty_seconds():
    times = iter([0, 30, 59, 60, 61, 90])
    limit = RateLimit(2, lambda: next(times))
    assert [status(limit.admit) == "ok" for _ in range(6)] == [True, True, False, True, False, True]


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("AIRLOCK_EGRESS_DOMAIN", "site.test"),
        ("AIRLOCK_EGRESS_DOMAIN", "https://site.test/docs"),
        ("AIRLOCK_SEARCH_PATH", ".other.test/?q={q}"),
        ("AIRLOCK_SEARCH_PATH", "/search"),
        ("AIRLOCK_MAX_RESULTS", "0"),
        ("CHROME_PROFILE", "~no-such-user/profile"),
        ("AIRLOCK_ALLOW_FETCH", "maybe"),
        ("AIRLOCK_EGRESS_TOKEN", "short"),
    ],
)
def test_bad_setting_is_named(name, value):
    with pytest.raises(BadInput, match=name):
        read_settings({name: value})
