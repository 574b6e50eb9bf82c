"""Tokens of a kubeconfig's `auth-provider` (OIDC), which the `kubernetes` library refreshes for us.

The library is not used for the rest of a kubeconfig: it goes on anonymously when a credential plugin
fails, sees only this process's environment, and lets the last file's current-context win.
"""

from __future__ import annotations

import base64
import os
import ssl

from .._base.errors import ConvoyError, missing_library
from .._base.files import read_text
from .._base.objects import Object, dig, entries
from .._base.private_files import replace_text
from .._base.yaml_writer import dump
from . import kubeconfig
from .connection import Connection
from .tls import authorities_in_folders, pem

_AUTHORITY = "idp-certificate-authority"


def provider_token(connection: Connection) -> str:
    try:
        from kubernetes.client import Configuration
        from kubernetes.config.kube_config import KubeConfigLoader
    except ImportError:
        raise missing_library("kubernetes", "for a kubeconfig with an auth-provider") from None

    context = connection.context
    provider = context.user["auth-provider"]
    before = dig(provider, "config") or {}
    after = {**before, f"{_AUTHORITY}-data": _issuer_authority(before, connection)}
    config = {
        "current-context": "c",
        "contexts": [{"name": "c", "context": {"cluster": "c", "user": "u"}}],
        "clusters": [{"name": "c", "cluster": {"server": connection.server}}],
        "users": [
            {"name": "u", "user": {"auth-provider": {"name": dig(provider, "name"), "config": after}}}
        ],  # refreshed in place
    }
    loaded = Configuration()
    problem = "gave no token"
    try:
        KubeConfigLoader(config).load_and_set(loaded)
    except Exception as error:  # the library passes on whatever its OAuth and HTTP libraries raise
        problem = f"could not refresh its token ({type(error).__name__})"
    token = next(iter(loaded.api_key.values()), None)
    if not token:
        raise ConvoyError(
            f"The kubeconfig's auth-provider '{dig(provider, 'name')}' {problem}.",
            "Log in again, or use an exec plugin.",
        )
    renewed = {key: after[key] for key in after if key != f"{_AUTHORITY}-data" and after[key] != before.get(key)}
    if renewed:
        before.update(renewed)
        if connection.persist and context.user_file:
            _save(context.user_file, context.user_name, provider)
    return str(token)


def _issuer_authority(config: Object, connection: Connection) -> str:
    """Given none, the library would believe any issuer, and send the refresh token wherever that says."""
    import certifi  # it comes with the library

    usual = connection.env.get("SSL_CERT_FILE") or ssl.get_default_verify_paths().cafile or certifi.where()
    trusted = pem(config, _AUTHORITY) or "\n".join(
        [read_text(usual, "the trusted CAs"), *authorities_in_folders(connection.env)]
    )
    return base64.b64encode(trusted.encode()).decode()


def _save(path: str, user: str, provider: Object) -> None:
    config = kubeconfig.parse(read_text(path, "the kubeconfig"), path)
    entry = next(entry for entry in entries(config, "users") if str(entry.get("name")) == user)
    entry["user"]["auth-provider"] = provider
    try:
        replace_text(os.path.realpath(path), dump(config))
    except OSError as error:
        raise ConvoyError(
            f"Cannot save the new token in {path}: {error.strerror}.", "Make it writable, or turn persist_config off."
        ) from None
