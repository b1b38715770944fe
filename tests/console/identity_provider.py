"""An OpenID Connect provider on loopback, which signs in whoever the test names."""

import json
import time
from contextlib import contextmanager
from urllib.parse import parse_qsl, urlencode, urlsplit

import jwt
from cryptography.hazmat.primitives.asymmetric import rsa

from tests.tool_servers import http_server


@contextmanager
def identity_provider():
    key = rsa.generate_private_key(65537, 2048)

    def answer(request):
        address = urlsplit(request.path)
        asked, person = (
            dict(parse_qsl(address.query)),
            {"sub": server.subject, "email": f"{server.subject}@lab.example"},
        )
        if address.path == "/authorization":
            back = urlencode({"code": "code", "state": asked["state"]})
            return 302, {"Location": f"{asked['redirect_uri']}?{back}"}, b""
        if address.path == "/token":
            claims = {**person, "iss": server.url, "aud": "airlock", "iat": int(time.time()), "exp": time.time() + 600}
            return {"access_token": "token", "id_token": jwt.encode(claims, key, "RS256", {"kid": "1"})}
        if address.path == "/keys":
            return {"keys": [{**json.loads(jwt.algorithms.RSAAlgorithm.to_jwk(key.public_key())), "kid": "1"}]}
        if address.path == "/userinfo":
            return person
        endpoints = {f"{name}_endpoint": f"{server.url}/{name}" for name in ("authorization", "token", "userinfo")}
        return {"issuer": server.url, "jwks_uri": f"{server.url}/keys", **endpoints}

    with http_server(answer) as server:
        server.subject = "newcomer"
        yield server
