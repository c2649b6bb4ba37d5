"""HTTP over the Unix socket. As a script, it prints the OpenAPI description that a socket serves."""

import contextlib
import http.client
import json
import socket
import sys


class UnixConnection(http.client.HTTPConnection):
    def __init__(self, path):
        super().__init__("localhost", timeout=60)
        self.path = str(path)

    def connect(self):
        self.sock = socket.socket(socket.AF_UNIX)
        self.sock.settimeout(self.timeout)
        self.sock.connect(self.path)


def request(connection, method, path, body=None, headers=None):
    """Returns the status, the content type and the body, which is parsed if it is JSON."""
    try:
        connection.request(method, path, json.dumps(body) if isinstance(body, dict) else body, headers or {})
        response = connection.getresponse()
        kind, content = response.getheader("Content-Type"), response.read()
    finally:
        connection.close()
    return response.status, kind, json.loads(content) if kind.endswith("json") else content


def begin(holder, method, path, body=None, headers=None):
    """The response to a request over TCP, with its body unread."""
    connection = http.client.HTTPConnection(holder["TROUPE_SERVER"].removeprefix("http://"), timeout=60)
    token = {"Authorization": f"Bearer {holder['TROUPE_TOKEN']}"} if holder["TROUPE_TOKEN"] else {}
    connection.request(method, path, json.dumps(body) if isinstance(body, dict) else body, {**token, **(headers or {})})
    response = connection.getresponse()
    response.connection = connection
    return response


def finish(response):
    with contextlib.closing(response.connection):
        content = response.read()
    return json.loads(content) if response.getheader("Content-Type").endswith("json") else content


def description(path):
    return json.dumps(request(UnixConnection(path), "GET", "/api/v1/openapi.json")[2], indent=1) + "\n"


if __name__ == "__main__":
    sys.stdout.write(description(sys.argv[1]))
