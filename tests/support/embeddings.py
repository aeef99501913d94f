"""OpenAI's embeddings API on loopback, and any other JSON server that a test scripts."""

import json
import re
import threading
import zlib
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

DIMENSIONS = 256


def bag_of_words(text):
    """Texts are alike as far as they share words."""
    vector = [0.0] * DIMENSIONS
    vector[0] = 0.01
    for word in re.findall(r"\w{3,}", text.lower()):
        vector[zlib.crc32(word.encode()) % DIMENSIONS] += 1
    return vector


@contextmanager
def json_server(respond):
    """`respond(request, body)` gives the status and the reply. Yields the URL."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            status, reply = respond(self, json.loads(body or "null"))
            self.send_response(status)
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            self.wfile.write(json.dumps(reply).encode())

        do_GET = do_DELETE = do_POST

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


def embeddings_server(embed=bag_of_words):
    def respond(_, body):
        vectors = [{"index": n, "embedding": embed(text)} for n, text in enumerate(body["input"])]
        return 200, {"object": "list", "model": body["model"], "data": vectors}

    return json_server(respond)
