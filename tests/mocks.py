"""Local stand-ins for Pyroscope and the Kubernetes API."""

import contextlib
import gzip
import http.server
import json
import queue
import re
import ssl
import threading
import time

import pprof


@contextlib.contextmanager
def serving(handler, certificate=None, **state):
    server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler)
    vars(server).update(state, handle_error=lambda *_: None)
    if certificate:
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(*certificate)
        server.socket = context.wrap_socket(server.socket, server_side=True)
    server.url = f"http{'s' * bool(certificate)}://127.0.0.1:{server.server_port}"
    threading.Thread(target=server.serve_forever, daemon=True).start()
    with server:
        yield server
        server.shutdown()


class Quiet(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def log_message(self, *_):
        pass

    def answer(self, status, body=b""):
        self.send_response(status)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)


def within_pyroscope_s_limits(series):
    labels = {pair[1][0].decode(): pair[2][0].decode() for pair in map(pprof.fields, series[1])}
    assert len(labels) == len(series[1]) <= 30 and {"__name__", "service_name"} <= labels.keys()
    assert all(
        re.fullmatch(r"[a-zA-Z_]\w*", key) and len(value) <= 2048 for key, value in labels.items()
    )
    for raw in (pprof.fields(entry)[1][0] for entry in series[2]):
        profile = pprof.read(raw)
        assert len(gzip.decompress(raw)) <= 4 << 20 and len(profile.samples) <= 16000
        assert all(len(sample.locations) <= 1000 for sample in profile.samples)
        assert time.time() - profile.start / 1e9 < 3600 and "-" not in str(profile.types)
        yield labels, profile


class Pyroscope(Quiet):
    """Its server has `faults` to answer with first, and keeps `received` and `headers`."""

    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        self.server.headers = self.headers
        fault = self.server.faults.pop(0) if self.server.faults else None
        if fault == "hang up":
            self.close_connection = True
            return
        if fault == "stall":
            time.sleep(4)
        if fault:
            return self.answer(503 if fault == "stall" else fault, str(self.headers).encode())
        try:
            assert (
                self.path == "/push.v1.PusherService/Push"
                and self.headers["Content-Type"] == "application/proto"
            )
            self.server.received += [
                each
                for series in pprof.fields(body)[1]
                for each in within_pyroscope_s_limits(pprof.fields(series))
            ]
            self.answer(200)
        except AssertionError:
            self.answer(400)


class Kubernetes(Quiet):
    """Its server has a `token`, `pods`, a queue of `events` in which None ends a watch, and `lists`."""

    def do_GET(self):
        if self.headers["Authorization"] != f"Bearer {self.server.token}":
            return self.answer(401)
        assert "fieldSelector=spec.nodeName%3Dnode-7" in self.path
        if "watch=1" not in self.path:
            self.server.lists += 1
            return self.answer(
                200,
                json.dumps(
                    {"metadata": {"resourceVersion": "5"}, "items": self.server.pods}
                ).encode(),
            )
        self.send_response(200)
        self.send_header("Transfer-Encoding", "chunked")
        self.end_headers()
        with contextlib.suppress(queue.Empty):
            while event := self.server.events.get(timeout=30):
                line = json.dumps(event).encode() + b"\n"
                for piece in line[:20], line[20:]:
                    self.wfile.write(b"%x\r\n%s\r\n" % (len(piece), piece))
        self.wfile.write(b"0\r\n\r\n")
