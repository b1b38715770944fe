"""A loopback endpoint that stands for a model or for someone's own monitor."""

import json
import re
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append(request)
        self.server.headers = self.headers
        status, answer = self.server.answer(request)
        self.send_response(status)
        self.end_headers()
        self.wfile.write(answer if isinstance(answer, bytes) else json.dumps(answer).encode())

    def log_message(self, *_):
        pass


@contextmanager
def listening(answer):
    """`answer` takes a request's JSON, and gives a status and a body."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.requests, server.answer, server.url = [], answer, f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


def judging(events_in):
    """Answer as a model that lists the events which `events_in` finds in a record."""

    def answer(request):
        instructions, record = (message["content"] for message in request["messages"])
        events = events_in(record)
        verdict = {
            "check": re.search(r'"check": "(\w+)"', instructions)[1],
            "violation": bool(events),
            "events": events,
        }
        usage = {"prompt_tokens": 900, "completion_tokens": 100}
        return 200, {"choices": [{"message": {"content": json.dumps(verdict)}}], "usage": usage}

    return answer
