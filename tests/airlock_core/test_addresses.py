import pytest

from airlock_core.errors import BadInput, Unreachable
from airlock_core.http import outbound
from airlock_core.http.addresses import SETTING, host_of, objection

PRIVATE = [
    "127.0.0.1",
    "10.1.2.3",
    "172.16.0.1",
    "192.168.1.1",
    "169.254.169.254",
    "100.64.0.1",
    "0.0.0.0",
    "224.0.0.1",
]
PRIVATE += ["::1", "::", "fe80::1%eth0", "fd00::1", "::ffff:10.0.0.1", "64:ff9b::a00:1", "2002:a00:1::"]


@pytest.mark.parametrize("address", PRIVATE)
def test_private_address_is_refused_unless_the_setting_allows_it(address):
    assert SETTING in objection(address, "") and objection(address, "0")
    assert objection(address, "1") is None


def test_public_address_is_allowed_and_a_list_allows_only_its_networks():
    assert (
        objection("8.8.8.8", "")
        is objection("2606:4700::1", "")
        is objection("10.1.2.3", "127.0.0.1, 10.1.0.0/16")
        is None
    )
    assert objection("10.2.0.1", "127.0.0.1, 10.1.0.0/16")


@pytest.mark.parametrize(
    "url", ["file:///etc/hosts", "http://", "http://me:pw@host/", "http://host:port/", "http://a b/"]
)
def test_unusable_url_is_refused(url):
    with pytest.raises(BadInput):
        host_of(url)


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost"])
def test_address_is_checked_when_connecting(upstream, monkeypatch, host):
    url = f"http://{host}:{upstream.server_port}"
    with pytest.raises(Unreachable, match=SETTING):
        outbound.run(outbound.fetch("GET", url, headers={}))
    assert upstream.seen == []
    monkeypatch.setenv(SETTING, "127.0.0.0/8")
    assert outbound.run(outbound.fetch("GET", url, headers={})).status == 200


def test_tenants_private_urls_are_refused_when_given(world, upstream, monkeypatch):
    monkeypatch.delenv(SETTING)
    for path, body in (("/webhooks", {}), ("/tool-servers", {"name": "s", "kind": "mcp"})):
        assert SETTING in world.lab.post(path, {**body, "url": upstream.url}, expect=400)["detail"]
    assert upstream.seen == []
