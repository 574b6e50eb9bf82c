"""Fetches a manifest from a URL. The cluster's credentials are never sent along."""

from __future__ import annotations

import base64
import http.client
import urllib.error
import urllib.request
from collections.abc import Mapping
from urllib.parse import quote, unquote, urlsplit

from ..._base import files
from ..._base.errors import ConvoyError
from ..._cluster import tls
from ..._cluster.errors import looks_like_html
from ..._cluster.proxies import choose_proxy
from ..._cluster.transport import describe

_SECONDS = 30


def download(url: str, env: Mapping[str, str]) -> tuple[str, str]:
    """The URL without its login and query, which may be secret, and the text."""
    name = "the URL in src"
    try:
        parts = urlsplit(url)
        login, _, address = parts.netloc.rpartition("@")
        name = f"{parts.scheme}://{address}{parts.path}"
        request = urllib.request.Request(quote(parts._replace(netloc=address).geturl(), safe="%/:?&=@[]+,;~!$'()*#"))
        if login and parts.scheme == "ftp":
            request.full_url = url
        elif login:
            request.add_unredirected_header(
                "Authorization", f"Basic {base64.b64encode(unquote(login).encode()).decode()}"
            )
        with _opener(name, env).open(request, timeout=_SECONDS) as reply:
            data = reply.read(files.MAX_BYTES + 1)
            if getattr(reply, "length", 0) and len(data) <= files.MAX_BYTES:
                raise OSError("the download broke off")
    except urllib.error.HTTPError as error:
        raise ConvoyError(f"Cannot download {name}: HTTP {error.code}. Check the URL and your access to it.") from None
    except (OSError, http.client.HTTPException, ValueError) as error:
        cause = "it is not a valid URL" if type(error) in (ValueError, http.client.InvalidURL) else describe(error)
        raise ConvoyError(f"Cannot download {name}: {cause}. Check the URL and the proxy settings.") from None
    files.check_size(len(data), name)
    if looks_like_html(data):
        raise ConvoyError(f"{name} is an HTML page, not a manifest. Use the URL of the raw file.")
    return name, files.decode(data, name)


def _opener(url: str, env: Mapping[str, str]) -> urllib.request.OpenerDirector:
    proxies = {}
    if proxy := choose_proxy(url, {}, None, env):
        login = f"{quote(proxy.login, safe=':')}@" if proxy.login else ""
        proxies = dict.fromkeys(("http", "https", "ftp"), proxy.url.replace("://", f"://{login}"))
    secure = urllib.request.HTTPSHandler(context=tls.context_for({}, "", env))
    return urllib.request.build_opener(urllib.request.ProxyHandler(proxies), secure)
