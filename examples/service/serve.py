"""Answers GET /factors/N with the prime factors of N, GET /healthz once it is able to, and GET /metrics."""

import json
import os
import re
import threading
import time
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


class Latencies:
    """A Prometheus histogram of the requests, with a count of those that failed."""

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.buckets = dict.fromkeys(("0.001", "0.01", "0.1", "1", "+Inf"), 0)
        self.seconds, self.errors = 0.0, 0

    def add(self, seconds: float, failed: bool) -> None:
        with self.lock:
            self.seconds += seconds
            self.errors += failed
            for bound in self.buckets:
                self.buckets[bound] += seconds <= float(bound)

    def page(self) -> str:
        name = "factors_request_duration_seconds"
        with self.lock:
            lines = [f'{name}_bucket{{le="{bound}"}} {count}' for bound, count in self.buckets.items()]
            return "\n".join([f"# TYPE {name} histogram", *lines, f"{name}_sum {self.seconds}",
                              f"{name}_count {self.buckets['+Inf']}", f"factors_request_errors_total {self.errors}"])


LATENCIES = Latencies()


class Handler(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        began = time.monotonic()
        if self.path == "/healthz":
            self.answer("{}")
        elif self.path == "/metrics":
            self.answer(LATENCIES.page(), "text/plain")
        elif asked := re.fullmatch(r"/factors/([1-9][0-9]{0,11})", self.path):
            self.log_message("factors %s", asked[1])
            self.answer(json.dumps({"factors": factors(int(asked[1])), "replica": int(os.environ["TROUPE_REPLICA"])}))
            LATENCIES.add(time.monotonic() - began, failed=False)
        else:
            self.send_error(HTTPStatus.NOT_FOUND, "Ask for /factors/N, with up to 12 digits")
            LATENCIES.add(time.monotonic() - began, failed=True)

    def answer(self, content: str, kind: str = "application/json") -> None:
        body = content.encode() + b"\n"
        self.send_response(HTTPStatus.OK)
        self.send_header("Content-Type", kind)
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
