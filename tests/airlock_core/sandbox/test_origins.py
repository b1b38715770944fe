import pytest

from airlock_core.errors import BadInput
from airlock_core.sandbox.origins import Origin, named_origin, origin_of

SITE = Origin("https", "site.test", 443)


@pytest.mark.parametrize("url", ["https://site.test", "HTTPS://Site.TEST:443/a?b#c", "https://site.test?x=@other.test"])
def test_spellings_of_one_origin_are_equal(url):
    assert origin_of(url) == SITE


@pytest.mark.parametrize(
    "url", ["http://site.test", "https://site.test:8443", "https://site.test.other.test", "https://a.site.test"]
)
def test_scheme_host_and_port_each_count(url):
    assert origin_of(url) not in (SITE, None)


@pytest.mark.parametrize(
    "url",
    [
        *("https://site.test@other.test", "https://other.test\\@site.test", "https://site.test\\.other.test"),
        *("https://si\tte.test", " https://site.test", "https://site%2etest", "https://ſite.test", "//site.test"),
        *("https://site.test:0", "https://site.test:99999", "https://0x7f.1", "https://2130706433", "https://[::1]x"),
        *("file:///etc/hosts", "javascript:1", "https:site.test", ""),
    ],
)
def test_what_parsers_read_differently_has_no_origin(url):
    assert origin_of(url) is None


def test_ipv6_is_compared_by_value():
    assert str(origin_of("http://[0:0::1]:81/")) == "http://[::1]:81"


def test_error_names_the_setting_and_not_the_password():
    with pytest.raises(BadInput, match="--allow") as caught:
        named_origin("https://me:hunter2@site.test", "--allow")
    assert "hunter2" not in str(caught.value)
