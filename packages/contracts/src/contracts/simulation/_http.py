"""A loopback HTTP server that starts and stops at once, and outlives clients that vanish."""

import json
import socket
import sys
import threading
from collections.abc import Callable, Mapping
from contextlib import suppress
from http.server import BaseHTTPRequestHandler
from socketserver import ThreadingTCPServer
from typing import Any, Literal

from attrs import field, frozen

HOST = "127.0.0.1"


@frozen
class Response:
    status: int
    body: bytes
    content_type: str = "application/json"
    headers: Mapping[str, str] = field(factory=dict)
    delay: float = 0
    delivery: Literal["send", "hang", "drop"] = "send"


def json_response(body: object, status: int = 200) -> Response:
    return Response(status, json.dumps(body).encode())


Responder = Callable[[str, Mapping[str, str], bytes], Response]


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    wbufsize = -1
    server: "Server"

    def do_POST(self) -> None:
        length = int(self.headers.get("content-length", 0))
        body = self.rfile.read(length)
        if len(body) < length:
            raise ConnectionResetError
        headers = {name.lower(): value for name, value in self.headers.items()}
        response = self.server.respond(self.path, headers, body)
        if response.delay:
            self.server.closing.wait(response.delay)
        if response.delivery == "hang":
            # This returns when the client gives up, or when the server closes the connection.
            self.rfile.read(1)
        if response.delivery != "send":
            self.close_connection = True
            return
        self.send_response_only(response.status)
        framing = {"content-type": response.content_type, "content-length": str(len(response.body))}
        for name, value in {**framing, **response.headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(response.body)

    def log_message(self, format: str, *args: Any) -> None:
        """Keep quiet: a test's output is its own."""


class Server(ThreadingTCPServer):
    daemon_threads = True
    request_queue_size = 1024

    def __init__(self, respond: Responder) -> None:
        super().__init__((HOST, 0), _Handler)
        self.respond = respond
        self.port: int = self.server_address[1]
        self.closing = threading.Event()
        self._connections: set[socket.socket] = set()
        self._acceptor = threading.Thread(target=self._accept, daemon=True)
        self._acceptor.start()

    def close(self) -> None:
        self.closing.set()
        # serve_forever would poll; a last connection wakes the acceptor with no wait.
        with suppress(OSError), socket.create_connection((HOST, self.port)):
            pass
        self._acceptor.join()
        self.server_close()
        for connection in self._connections.copy():
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)

    def _accept(self) -> None:
        while not self.closing.is_set():
            self.handle_request()

    def process_request(self, request: Any, client_address: Any) -> None:
        self._connections.add(request)
        super().process_request(request, client_address)

    def close_request(self, request: Any) -> None:
        self._connections.discard(request)
        super().close_request(request)

    def handle_error(self, request: Any, client_address: Any) -> None:
        if not isinstance(sys.exception(), OSError):
            super().handle_error(request, client_address)
