"""A stand-in for an OpenID provider, on loopback."""

import base64
import json
import time
from urllib.parse import parse_qs

from lab import pki

from .gateway import QuietHandler, Server


def id_token(seconds):
    claims = json.dumps({"exp": int(time.time()) + seconds}).encode()
    return f"e30.{base64.urlsafe_b64encode(claims).decode().rstrip('=')}.c2ln"


def provider(folder):
    """Its `user` is a kubeconfig's, with an expired token. It trades that for `token`, and counts its `requests`."""

    class Issuer(QuietHandler):
        def do_GET(self):
            server.requests += 1
            self.answer(200, {"token_endpoint": f"{server.url}/token"})

        def do_POST(self):
            server.requests += 1
            if parse_qs(self.body().decode())["refresh_token"] != ["first"]:
                return self.answer(400, {"error": "invalid_grant"})
            tokens = {"access_token": "a", "id_token": server.token, "refresh_token": "second"}
            return self.answer(200, {**tokens, "token_type": "Bearer"})

    authority = pki.issue("issuer-ca", strict=True)
    server = Server(Issuer, tls=pki.issue("issuer", authority, ["127.0.0.1"], strict=True).save(folder / "issuer"))
    config = {
        "idp-issuer-url": server.url,
        "idp-certificate-authority-data": base64.b64encode(authority.certificate_pem.encode()).decode(),
        "client-id": "kubernetes",
        "client-secret": "canary-client",
        "id-token": id_token(-3600),
        "refresh-token": "first",
    }
    server.user, server.token, server.requests = (
        {"auth-provider": {"name": "oidc", "config": config}},
        id_token(3600),
        0,
    )
    return server
