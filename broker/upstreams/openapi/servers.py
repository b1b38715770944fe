"""Finds an operation's base path in a document's `servers`. The host is always the one that was registered."""

from typing import Any
from urllib.parse import SplitResult, urljoin, urlsplit

from broker.upstreams.http_requests import PLACEHOLDER
from broker.upstreams.openapi.documents import Document, Unsupported


class Servers:
    """Works out the base path of a document's operations.

    A path in the registered URL stands in place of the document's base path, which is otherwise used.
    """

    def __init__(self, parts: Document, listed: Any, url: str, source: str) -> None:
        self._parts, self._registered, self._source = parts, urlsplit(url), source or url
        main = self._addresses(listed)
        self._hosts = {self._registered.netloc, *(address.netloc for address in main)}
        self._main_path = self._nearest(main).path.rstrip("/") if main else ""

    def route_to(self, own_servers: Any) -> dict[str, str]:
        """Return what a route needs to reach an operation, which may name servers of its own."""
        given = self._registered.path.rstrip("/")
        if not own_servers:
            return {"base": self._main_path} if self._main_path and not given else {}
        addresses = self._addresses(own_servers)
        reachable = [address for address in addresses if address.netloc in self._hosts]
        if not reachable:
            raise Unsupported(f"It is on another server, {addresses[0].geturl()}. Register that one too.")
        path = self._nearest(reachable).path.rstrip("/")
        if given in ("", path):
            return {"base": path}
        if given.endswith(self._main_path):
            return {"base": given.removesuffix(self._main_path) + path}
        raise Unsupported(f"It has the base path {path or '/'}, and the URL's path replaces {self._main_path}.")

    def _nearest(self, addresses: list[SplitResult]) -> SplitResult:
        return next((address for address in addresses if address.netloc == self._registered.netloc), addresses[0])

    def _addresses(self, listed: Any) -> list[SplitResult]:
        return [self._address(server) for server in listed or []]

    def _address(self, server: Any) -> SplitResult:
        variables = server.get("variables", {})

        def default_of(name: str) -> str:
            return self._parts.text(str(variables[name]["default"])) if name in variables else f"{{{name}}}"

        url = PLACEHOLDER.sub(lambda found: default_of(found[1]), self._parts.text(server["url"]))
        address = urlsplit(urljoin(self._source, url))
        if PLACEHOLDER.search(address.path) and not self._registered.path.rstrip("/"):
            raise ValueError
        is_relative = not urlsplit(url).netloc
        path = "/" + address.path.lstrip("/")
        return address._replace(netloc=self._registered.netloc if is_relative else address.netloc, path=path)
