"""Asks a container registry which images it has."""

from __future__ import annotations

import json
import re
import threading
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlencode

from ...module_utils._base.errors import ConvoyError
from ...module_utils._cluster.credentials import basic
from ...module_utils._cluster.web import Web

_MANIFESTS = ", ".join(
    f"application/vnd.{name}+json"
    for name in (
        "oci.image.index.v1",
        "oci.image.manifest.v1",
        "docker.distribution.manifest.list.v2",
        "docker.distribution.manifest.v2",
    )
)


class LoginRefused(ConvoyError):
    pass


class Registry:
    def __init__(self, prefix: str, secure: bool, login: tuple[str, str] | None, env: Mapping[str, str]) -> None:
        """`prefix` is the host, with the path that image names start with."""
        host, _sep, path = prefix.partition("/")
        self._root = f"{'https' if secure else 'http'}://{host}/v2/{path}".rstrip("/")
        # The login is sent to a token service without TLS only if that is on the registry's own host.
        self._realms = re.compile("https://" if secure else rf"https://|http://{re.escape(host)}(:\d+)?/")
        self._basic = {"Authorization": basic(":".join(login))} if login else {}
        self._web = Web(env, seconds=3)
        self._failed = threading.Event()

    def lacking(self, images: list[str]) -> list[str]:
        if images:
            self._has(images[0])  # a wrong login is tried only once, which locks no account
        with ThreadPoolExecutor(16) as workers:
            return [image for image, there in zip(images, workers.map(self._has, images), strict=True) if not there]

    def _has(self, image: str) -> bool:
        if self._failed.is_set():
            raise ConvoyError("it stopped answering")
        if "@" in image:
            name, _sep, reference = image.partition("@")
        else:
            name, _sep, reference = image.rpartition(":")
        repository, _sep, _tag = name.partition(":")  # an image with a digest may have a tag too
        url = f"{self._root}/{repository}/manifests/{reference}"
        try:
            reply = self._web.request("HEAD", url, {"Accept": _MANIFESTS})
            if reply.status == 401:
                authorization = self._authorization(reply.headers.get("WWW-Authenticate", ""))
                reply = self._web.request("HEAD", url, {"Accept": _MANIFESTS, **authorization})
        except ConvoyError:
            self._failed.set()
            raise
        if reply.status in (401, 403):
            raise LoginRefused("it refuses the login")
        if reply.status not in (200, 404):
            raise ConvoyError(f"it answered HTTP {reply.status}")
        return reply.status == 200

    def _authorization(self, challenge: str) -> dict[str, str]:
        fields = dict(re.findall(r'(\w+)="([^"]*)"', challenge))
        realm = fields.pop("realm", "")
        if not (challenge.lower().startswith("bearer") and self._realms.match(realm)):
            return self._basic
        reply = self._web.request("GET", f"{realm}?{urlencode(fields)}", self._basic)
        try:
            answer = json.loads(reply.data)
            return {"Authorization": f"Bearer {answer.get('token') or answer['access_token']}"}
        except (ValueError, LookupError, AttributeError):
            raise LoginRefused("it refuses the login") from None
