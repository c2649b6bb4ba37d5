"""Answers GET /factors/N with the prime factors of N, and GET /healthz once it is able to."""

import json
import os
import re
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


def factors(number: int) -> list[int]:
    found, factor = [], 2
    while factor * factor <= number:
        if number % factor:
            factor += 1
        else:
            found.append(factor)
            number //= factor
    return found + [number] if number > 1 else found


class Handler(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        if self.path == "/healthz":
            self.answer({})
        elif asked := re.fullmatch(r"/factors/([1-9][0-9]{0,11})", self.path):
            self.log_message("factors %s", asked[1])
            self.answer({"factors": factors(int(asked[1])), "replica": int(os.environ["TROUPE_REPLICA"])})
        else:
            self.send_error(HTTPStatus.NOT_FOUND, "Ask for /factors/N, with up to 12 digits")

    def answer(self, content: dict[str, object]) -> None:
        body = json.dumps(content).encode() + b"\n"
        self.send_response(HTTPStatus.OK)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_request(self, code: int | str = "-", size: int | str = "-") -> None:
        """Health checks would fill the log."""


def main() -> None:
    address, port = os.environ["TROUPE_ADDRESS"], int(os.environ["TROUPE_PORT_HTTP"])
    with ThreadingHTTPServer((address, port), Handler) as server:
        print(f"serving at http://{address}:{port}")
        server.serve_forever()


if __name__ == "__main__":
    main()
