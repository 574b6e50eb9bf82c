"""A relay on loopback that adds round-trip time without limiting throughput."""

import asyncio
import contextlib
import socket
import threading


@contextlib.contextmanager
def delayed(port, round_trip):
    """Yields the port that leads to `port` with that many seconds added."""
    loop = asyncio.new_event_loop()

    async def carry(reader, writer):
        with contextlib.suppress(OSError):
            while data := await reader.read(1 << 18):
                loop.call_later(round_trip / 2, lambda data=data: writer.is_closing() or writer.write(data))
        await asyncio.sleep(round_trip)
        writer.close()

    async def connect(reader, writer):
        await asyncio.sleep(round_trip)  # the TCP handshake
        far_reader, far_writer = await asyncio.open_connection("127.0.0.1", port)
        await asyncio.gather(carry(reader, far_writer), carry(far_reader, writer))

    listener = socket.create_server(("127.0.0.1", 0))
    server = loop.run_until_complete(asyncio.start_server(connect, sock=listener))
    threading.Thread(target=loop.run_forever, daemon=True).start()
    try:
        yield listener.getsockname()[1]
    finally:
        loop.call_soon_threadsafe(server.close)
