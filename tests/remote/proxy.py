"""An HTTP proxy on loopback that records requests, and answers those that a test picks with a fault."""

import contextlib
import http.client
import socket
import socketserver
import ssl
import struct
import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from email.message import Message
from http.server import BaseHTTPRequestHandler
from urllib.parse import urlsplit


@dataclass
class Request:
    method: str
    path: str
    """As it was sent, with its query."""
    headers: Message
    body: bytes
    status: int | None = None
    bytes: int = 0
    """How much of the reply's body was sent."""


@dataclass
class Reply:
    """Answers in the upstream server's place."""

    status: int
    headers: dict[str, str] = field(default_factory=dict)
    body: bytes = b""
    claimed_length: int | None = None


@dataclass
class Rewrite:
    """Answers with what `change` makes of the upstream server's reply."""

    change: Callable[[Reply], Reply]


@dataclass
class Reset:
    """Resets the connection, after half of the body or else before the headers."""

    mid_body: bool = True


@dataclass
class Stall:
    """Sends nothing more until the client hangs up or the proxy closes."""

    mid_body: bool = False


class Proxy:
    """Stands before `upstream` for a `with` block, and speaks TLS if it is given a certificate and its key.

    `fault` is called with each request, on that request's thread, and gives None or one of the faults above.
    It may also sleep, or change the request. The Host header is passed on, so signatures hold.
    """

    def __init__(self, upstream, certificate=None, key=None, authority_of_clients=None):
        self.upstream = urlsplit(upstream).netloc
        self.requests = []
        self.fault = lambda request: None
        self._server = _Server(self)
        self.port = self._server.server_address[1]
        self.endpoint = f"{'https' if certificate else 'http'}://127.0.0.1:{self.port}"
        if certificate:
            tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            tls.load_cert_chain(certificate, key)
            if authority_of_clients:
                tls.load_verify_locations(authority_of_clients)
                tls.verify_mode = ssl.CERT_REQUIRED
            self._server.socket = tls.wrap_socket(self._server.socket, server_side=True, do_handshake_on_connect=False)

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()
        for client in self._server.clients.copy():
            with contextlib.suppress(OSError):
                client.shutdown(socket.SHUT_RDWR)


class _Server(socketserver.ThreadingTCPServer):
    daemon_threads = True
    request_queue_size = 1024

    def __init__(self, proxy):
        super().__init__(("127.0.0.1", 0), _Connection)
        self.proxy = proxy
        self.clients = set()

    def shutdown_request(self, request):
        # The default says goodbye first, which would turn a reset into an orderly end.
        self.close_request(request)


class _Connection(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        self.server.clients.add(self.connection)
        self.upstream = http.client.HTTPConnection(self.server.proxy.upstream)
        with contextlib.closing(self.upstream), contextlib.suppress(OSError):
            super().handle()
        self.server.clients.discard(self.connection)

    def serve(self):
        request = Request(self.command, self.path, self.headers, self.read_body())
        self.server.proxy.requests.append(request)
        match fault := self.server.proxy.fault(request):
            case None:
                self.answer(request, self.forward(request))
            case Reply():
                self.answer(request, fault)
            case Rewrite():
                self.answer(request, fault.change(self.forward(request)))
            case Reset() | Stall():
                if fault.mid_body:
                    self.answer(request, self.forward(request), is_cut=True)
                self.close_connection = True
                if isinstance(fault, Reset):
                    self.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
                else:
                    self.rfile.read()

    do_GET = do_HEAD = do_POST = do_PUT = do_DELETE = serve

    def read_body(self):
        """As it was sent: chunks keep their frames."""
        if self.headers["Transfer-Encoding"] != "chunked":
            return self.rfile.read(int(self.headers.get("Content-Length", 0)))
        frames = []
        while size := int(line := self.rfile.readline(), 16):
            frames += [line, self.rfile.read(size + 2)]
        return b"".join([*frames, line, self.rfile.readline()])

    def forward(self, request):
        def exchange():
            self.upstream.request(request.method, request.path, request.body or None, dict(request.headers))
            return self.upstream.getresponse()

        try:
            response = exchange()
        except ConnectionError:
            # The upstream server closes connections that stay idle.
            self.upstream.close()
            response = exchange()
        return Reply(response.status, dict(response.getheaders()), response.read())

    def answer(self, request, reply, is_cut=False):
        headers = {name.lower(): value for name, value in reply.headers.items()}
        for name in ("connection", "transfer-encoding"):
            headers.pop(name, None)
        if request.method == "HEAD":
            body = b""
        else:
            headers["content-length"] = reply.claimed_length or len(reply.body)
            body = reply.body[: len(reply.body) // 2] if is_cut else reply.body
        # Recorded first, so that a client that has its reply finds it in `requests`.
        request.status, request.bytes = reply.status, len(body)
        self.send_response_only(reply.status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)
