import json
import random
import socket
import sys
import threading
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

_reserved = []


def free_port():
    """Its server may start much later. So it is below the ports that the system hands out, and other tests are kept
    from it by our holding the UDP port of the same number."""
    while True:
        address, mark = ("127.0.0.1", random.randrange(15_000, 32_000)), socket.socket(type=socket.SOCK_DGRAM)
        _reserved.append(mark)
        with suppress(OSError), socket.create_server(address):
            mark.bind(address)
            return address[1]


@dataclass
class Received:
    method: str
    path: str
    headers: dict  # with names in lower case
    body: bytes


@dataclass
class Response:
    """`body` is bytes, JSON, or an iterator of bytes to send one by one. A status of 0 hangs up."""

    status: int = 200
    body: object = b""
    headers: dict = field(default_factory=dict)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        body = self.rfile.read(int(self.headers.get("content-length", 0)))
        received = Received(
            self.command, self.path, {name.lower(): value for name, value in self.headers.items()}, body
        )
        self.server.received.append(received)
        response = self.server.respond(received)
        if response.status:
            self._send(response)
        else:
            self.close_connection = True

    do_POST = do_GET  # noqa: N815

    def _send(self, response):
        body, headers = response.body, dict(response.headers)
        if isinstance(body, dict | list):
            body, headers["Content-Type"] = json.dumps(body).encode(), "application/json"
        whole = isinstance(body, bytes)
        self.send_response(response.status)
        for name, value in (({"Content-Length": len(body)} if whole else {"Connection": "close"}) | headers).items():
            self.send_header(name, str(value))
        self.end_headers()
        for piece in [body] if whole else body:
            self.wfile.write(piece)

    def log_message(self, *_):
        pass


class HttpServer(ThreadingHTTPServer):
    """On a free loopback port, for as long as its `with` block. `respond` may block."""

    request_queue_size = 1024

    def __init__(self, respond=lambda _: Response(201)):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.respond, self.received = respond, []
        self.url = f"http://127.0.0.1:{self.server_port}"

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def handle_error(self, request, client_address):
        if not isinstance(sys.exception(), ConnectionError):
            super().handle_error(request, client_address)
