"""A relay on loopback that makes a server seem far away, and counts what passes through it."""

import contextlib
import fcntl
import os
import socket
import threading
import time

PIPE_BYTES = 1 << 20


class Distance:
    """Holds each request back for `seconds`. Replies are spliced, so that the relay takes little of the processor."""

    def __init__(self, upstream_port: int, seconds: float) -> None:
        self._upstream_port, self._seconds = upstream_port, seconds
        self._listener = socket.create_server(("127.0.0.1", 0), backlog=1024)
        self._lock = threading.Lock()
        self._requests = self._bytes = 0
        self.endpoint = f"http://127.0.0.1:{self._listener.getsockname()[1]}"
        threading.Thread(target=self._accept, daemon=True).start()

    def take_counts(self) -> tuple[int, int]:
        """The requests and the bytes of their replies, since the last call."""
        with self._lock:
            counts, self._requests, self._bytes = (self._requests, self._bytes), 0, 0
        return counts

    def _accept(self) -> None:
        while True:
            threading.Thread(target=self._serve, args=[self._listener.accept()[0]], daemon=True).start()

    def _serve(self, client: socket.socket) -> None:
        with client, socket.create_connection(("127.0.0.1", self._upstream_port)) as server:
            for end in (client, server):
                end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            replies = threading.Thread(target=self._relay_replies, args=[server, client], daemon=True)
            replies.start()
            with contextlib.suppress(OSError):
                while data := client.recv(1 << 16):
                    if data.startswith((b"GET ", b"HEAD ")):
                        with self._lock:
                            self._requests += 1
                        time.sleep(self._seconds)
                    server.sendall(data)
            with contextlib.suppress(OSError):
                server.shutdown(socket.SHUT_RDWR)
            replies.join()

    def _relay_replies(self, server: socket.socket, client: socket.socket) -> None:
        reader, writer = os.pipe()
        with contextlib.suppress(OSError):
            fcntl.fcntl(writer, fcntl.F_SETPIPE_SZ, PIPE_BYTES)
        with contextlib.suppress(OSError):
            while left := os.splice(server.fileno(), writer, PIPE_BYTES):
                with self._lock:
                    self._bytes += left
                while left:
                    left -= os.splice(reader, client.fileno(), left)
            client.shutdown(socket.SHUT_RDWR)
        os.close(reader)
        os.close(writer)
