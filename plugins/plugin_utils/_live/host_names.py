"""Looks up host names on this machine."""

from __future__ import annotations

import contextlib
import socket
import threading

_SECONDS = 3.0


def addresses_of(host: str) -> list[str]:
    """Empty if there are none, or none in time. The resolver has no time limit of its own, hence the thread."""
    found: list[str] = []

    def ask() -> None:
        with contextlib.suppress(OSError, UnicodeError):
            for _family, _type, _protocol, _name, socket_address in socket.getaddrinfo(host, None):
                found.append(str(socket_address[0]))

    thread = threading.Thread(target=ask, daemon=True)
    thread.start()
    thread.join(_SECONDS)
    return list(dict.fromkeys(found))
