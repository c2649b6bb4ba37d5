"""Many clients of the API in one thread. It shares two cores with what it measures, so it does little."""

import json
import selectors
import socket
import ssl
import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any


@dataclass
class Reply:
    status: int
    head: bytes
    body: bytes
    seconds: float

    def json(self) -> Any:
        if self.status >= 300:
            raise SystemExit(f"the API answered {self.status}: {self.body.decode()}")
        return json.loads(self.body)


def message(path: str, body: object = None) -> tuple[bytes, bytes]:
    """A request, in the two parts that the caller's token goes between."""
    content = b"" if body is None else json.dumps(body).encode()
    method = "GET" if body is None else "POST"
    return (f"{method} /api/v1/{path} HTTP/1.1\r\nHost: localhost\r\nContent-Length: {len(content)}\r\n".encode(),
            b"\r\n" + content)


class Client:
    """One user's connection, over TLS."""

    def __init__(self, port: int, tls: ssl.SSLContext, token: str) -> None:
        plain = socket.create_connection(("127.0.0.1", port))
        plain.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.socket = tls.wrap_socket(plain, server_hostname="localhost")
        self.credentials = f"Authorization: Bearer {token}\r\n".encode()
        self.received, self.sent_at = b"", 0.0
        # This also reads the tickets that follow a handshake, which a selector would take for a reply.
        self.call("tasks?limit=1")

    def send(self, request: tuple[bytes, bytes]) -> None:
        self.received, self.sent_at = b"", time.perf_counter()
        self.socket.sendall(request[0] + self.credentials + request[1])

    def receive(self) -> Reply | None:
        """Reads once, and gives the reply if that completed it."""
        if not (more := self.socket.recv(1 << 16)):
            raise SystemExit("the controller closed a connection")
        self.received += more
        head, ended, body = self.received.partition(b"\r\n\r\n")
        if b"Transfer-Encoding: chunked" in head:
            if not body.endswith(b"0\r\n\r\n"):
                return None
            body = b"".join(body.split(b"\r\n")[1::2])
        elif not ended or len(body) < int(head.partition(b"Content-Length: ")[2].partition(b"\r")[0]):
            return None
        return Reply(int(head[9:12]), head, body, time.perf_counter() - self.sent_at)

    def call(self, path: str, body: object = None) -> Reply:
        self.send(message(path, body))
        while not (reply := self.receive()):
            pass
        return reply


def drive(clients: list[Client], requests: Iterable[tuple[bytes, bytes]], rate: float = 0) -> Iterator[Reply]:
    """Sends each request on a client that is free: at `rate` a second, or else as soon as one is."""
    free, waiting = list(clients), iter(requests)
    began, sent = time.perf_counter(), 0
    upcoming = next(waiting, None)
    with selectors.DefaultSelector() as selector:
        for client in clients:
            selector.register(client.socket, selectors.EVENT_READ, client)
        while upcoming or len(free) < len(clients):
            pause = None
            while upcoming and free:
                if rate and (pause := began + sent / rate - time.perf_counter()) > 0:
                    break
                free.pop(0).send(upcoming)
                sent, upcoming, pause = sent + 1, next(waiting, None), None
            for key, _ in selector.select(pause):
                if reply := key.data.receive():
                    free.append(key.data)
                    yield reply
