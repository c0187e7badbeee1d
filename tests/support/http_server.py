"""An HTTP server on the loopback interface, for the program to talk to."""
import contextlib
import os
import ssl
import threading
import time
from dataclasses import dataclass, field
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, Callable, Iterator


@dataclass
class Request:
    path: str
    headers: Message
    body: bytes
    time: float


@dataclass
class Answer:
    status: int = 200
    body: bytes = b""
    headers: dict[str, str] = field(default_factory=dict)


Responder = Callable[[Request], Answer | None]
"""None leaves the client waiting for ever."""


class Server(ThreadingHTTPServer):
    def __init__(self, respond: Responder, tls: ssl.SSLContext | None):
        super().__init__(("127.0.0.1", 0), Handler, bind_and_activate=False)
        self.server_bind()
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self.server_port}"
        self.respond = respond
        self.requests: list[Request] = []
        self.arrived = threading.Condition()
        self.closing = threading.Event()
        self.thread = threading.Thread(target=self.serve_forever, args=(0.01,))

    def start(self) -> None:
        """Until this, the port is ours but refuses connections."""
        self.server_activate()
        self.thread.start()

    def wait_for(self, count: int) -> None:
        with self.arrived:
            assert self.arrived.wait_for(lambda: len(self.requests) >= count, timeout=60)


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    server: Server

    def do_GET(self) -> None:
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        request = Request(self.path, self.headers, body, time.monotonic())
        with self.server.arrived:
            answer = self.server.respond(request)
            self.server.requests.append(request)
            self.server.arrived.notify_all()
        if answer is None:
            self.server.closing.wait()
            self.close_connection = True
            return
        self.send_response(answer.status)
        for name, value in {"Content-Length": str(len(answer.body)), **answer.headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(answer.body)

    do_POST = do_GET

    def log_message(self, *_: Any) -> None:
        """Keeps the tests' output clean."""


@contextlib.contextmanager
def serving(respond: Responder, tls: ssl.SSLContext | None = None,
            start: bool = True) -> Iterator[Server]:
    with Server(respond, tls) as server:
        if start:
            server.start()
        try:
            yield server
        finally:
            server.closing.set()
            if server.thread.is_alive():
                server.shutdown()


def direct_environment(**more: str) -> dict[str, str]:
    """Ours, without anything that would send a request elsewhere or add credentials to it."""
    return {name: value for name, value in os.environ.items()
            if not name.lower().endswith("_proxy")
            and not name.startswith(("DEBUGINFOD_", "KPROBE_PROF_PUSH_"))} | more
