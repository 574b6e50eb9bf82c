"""TLS settings from a kubeconfig's cluster and user."""

from __future__ import annotations

import base64
import contextlib
import glob
import os
import re
import ssl
from collections.abc import Mapping
from pathlib import Path

from .._base.errors import ConvoyError
from .._base.files import decode, read_text
from .._base.objects import Object
from .._base.private_files import private_folder, write_tree

_CERTIFICATE = re.compile(r"-----BEGIN CERTIFICATE-----[\w+/=\s]+-----END CERTIFICATE-----", re.ASCII)


def pem(entry: Object, key: str) -> str:
    """The text of a certificate or key that is embedded in the entry or named by it."""
    if entry.get(f"{key}-data"):
        try:
            return decode(base64.b64decode(str(entry[f"{key}-data"])), key)
        except (ValueError, ConvoyError):
            raise ConvoyError(
                f"The kubeconfig's {key}-data is not base64 of PEM text.", "Get a fresh kubeconfig."
            ) from None
    return read_text(entry[key], f"the {key}") if entry.get(key) else ""


def authorities_in_folders(env: Mapping[str, str]) -> list[str]:
    """Go reads every file in SSL_CERT_DIR. OpenSSL would find only those that are named by their hash."""
    paths = []
    for folder in filter(None, env.get("SSL_CERT_DIR", "").split(os.pathsep)):
        paths += sorted(glob.glob(os.path.join(glob.escape(folder), "*")))
    found = []
    for path in filter(os.path.isfile, dict.fromkeys(map(os.path.realpath, paths))):
        with contextlib.suppress(ConvoyError):
            found += _CERTIFICATE.findall(read_text(path, "a CA"))
    return found


def context_for(cluster: Object, certificate: str, env: Mapping[str, str], for_proxy: bool = False) -> ssl.SSLContext:
    """kubectl checks an https proxy against the cluster's CA. We take the host's CAs for it as well."""
    # Not create_default_context(): from Python 3.13 it rejects the CAs of many clusters that kubectl accepts.
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.verify_flags |= getattr(ssl, "VERIFY_X509_PARTIAL_CHAIN", 0x80000)  # as in Go, trust what is given
    try:
        if cluster.get("insecure-skip-tls-verify") is True:
            context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
        else:
            if authority := pem(cluster, "certificate-authority"):
                context.load_verify_locations(cadata=authority.encode("ascii", "ignore").decode())
            if for_proxy or not authority:
                _load_authorities_of_host(context, env)
    except (OSError, ValueError):
        raise ConvoyError(
            "The certificate authority (ca_cert, the kubeconfig's, or SSL_CERT_FILE) is not PEM.", "Replace it."
        ) from None
    if certificate:
        _load_client_certificate(context, certificate)
    return context


def _load_authorities_of_host(context: ssl.SSLContext, env: Mapping[str, str]) -> None:
    if env.get("SSL_CERT_FILE"):
        context.load_verify_locations(env["SSL_CERT_FILE"])
    else:
        context.load_default_certs()
    for authority in authorities_in_folders(env):
        with contextlib.suppress(ssl.SSLError):  # as in Go, one broken file does not spoil the folder
            context.load_verify_locations(cadata=authority)


def _load_client_certificate(context: ssl.SSLContext, certificate: str) -> None:
    """OpenSSL reads keys only from files. This one is private, and gone before any request is made."""
    with private_folder("convoy-tls-") as folder:
        write_tree(Path(folder), {"client.pem": certificate.encode()})
        try:
            context.load_cert_chain(Path(folder, "client.pem"), password=lambda: "")
        except ssl.SSLError:
            raise ConvoyError(
                "The client certificate and key cannot be used: one is missing, they do not match, or the key has a "
                "passphrase.",
                "Check client_cert and client_key, or the kubeconfig's user.",
            ) from None
