"""Carries TCP connections from a listening socket to an address."""

import contextlib
import socket
import threading


def serve(listener, address):
    """Relay in the background until the listener is shut down."""

    def accept():
        with contextlib.suppress(OSError):
            while True:
                threading.Thread(target=_connect, args=(listener.accept()[0], address), daemon=True).start()

    threading.Thread(target=accept, daemon=True).start()


def _connect(near, address):
    with near, contextlib.suppress(OSError), socket.create_connection(address) as far:
        join(near, far)


def join(near, far):
    """Copy both ways until either side closes."""
    for end in (near, far):
        end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    back = threading.Thread(target=_copy, args=(far, near), daemon=True)
    back.start()
    _copy(near, far)
    back.join()


def _copy(source, sink):
    with contextlib.suppress(OSError):
        while data := source.recv(1 << 18):
            sink.sendall(data)
    with contextlib.suppress(OSError):
        sink.shutdown(socket.SHUT_RDWR)
