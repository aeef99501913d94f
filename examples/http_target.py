"""Puts a memory system behind badcase's HTTP protocol, with nothing but the standard library.

    python http_target.py 8750
    badcase target check http://127.0.0.1:8750

Copy this file, and replace the body of each method of `Memory` with a call to your system. Delete the methods
that it cannot offer: the checks that need them are skipped. If MEMORY_TOKEN is set, callers must send it as a
bearer token (`--token-variable MEMORY_TOKEN`).
"""

import hmac
import inspect
import json
import os
import re
import sys
from http.server import BaseHTTPRequestHandler, HTTPServer

CHANGES = ("seed", "ingest", "forget", "drop")
OPERATIONS = (*CHANGES, "search", "list", "answer", "history")
SCRATCH_SCOPE = re.compile(r"badcase-[0-9a-f]{32}")
PAGE = 50


class Memory:
    """A stand-in that ranks by shared words. A scope is one user's store."""

    def __init__(self):
        self.scopes = {}

    def seed(self, scope, memories):
        """Store these as they are, with no extractor. Return {"ids": {ours: yours}} if you rename them."""
        self.scopes.setdefault(scope, {}).update({memory["id"]: memory for memory in memories})

    def ingest(self, scope, messages):
        """Run your extractor. If it works in the background, wait until its memories can be searched."""
        kept = [
            {"id": f"from-{message['id']}", "text": message["text"], "sources": [message["id"]]}
            for message in messages
            if message["role"] == "user"
        ]
        self.seed(scope, kept)
        return {"writes": [{"op": "add", "text": memory["text"]} for memory in kept]}

    def search(self, scope, query, k):
        """Best first. Let a timeout raise: an empty result would be read as a miss."""
        memories = self.scopes.get(scope, {}).values()
        scored = [memory | {"score": len(words(query) & words(memory["text"]))} for memory in memories]
        return {"results": sorted(scored, key=lambda memory: -memory["score"])[:k]}

    def list(self, scope, cursor=None):
        """If your system caps a listing and has no next page, add "complete": False."""
        memories, start = [*self.scopes.get(scope, {}).values()], cursor or 0
        end = start + PAGE
        return {"memories": memories[start:end], "cursor": end if end < len(memories) else None}

    def forget(self, scope, ids):
        for memory in ids:
            self.scopes.get(scope, {}).pop(memory, None)

    def answer(self, scope, question):
        """Ask your assistant, as this user. Add `history` to the arguments for the turns before."""
        results = [memory for memory in self.search(scope, question, k=1)["results"] if memory["score"]]
        return {"answer": results[0]["text"] if results else "I don't know.", "results": results}

    def drop(self, scope):
        self.scopes.pop(scope, None)


def words(text):
    return set(re.findall(r"\w{3,}", text.lower()))


def respond(memory, operation, request):
    """The status and the reply."""
    offered = [name for name in OPERATIONS if hasattr(memory, name)]
    if operation == "describe":
        return 200, {"name": "example", "version": "1", "capabilities": offered, "concurrency": 1}
    if operation not in offered:
        return 404, {"error": f"no operation {operation}"}
    # Some systems read an empty or wildcard scope as every user, and a live store must never be changed.
    scope = request.get("scope")
    if not isinstance(scope, str) or not scope.strip() or "*" in scope:
        return 400, {"error": "a scope must name one user"}
    if operation in CHANGES and not SCRATCH_SCOPE.fullmatch(scope):
        return 400, {"error": "only a scratch scope may be changed"}
    method = getattr(memory, operation)
    taken = inspect.signature(method).parameters
    return 200, method(**{name: value for name, value in request.items() if name in taken}) or {}


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        try:
            status, reply = self.outcome()
        except Exception as error:
            status, reply = 500, {"error": f"{type(error).__name__}: {error}"}
        body = json.dumps(reply).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def outcome(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        token, given = os.environ.get("MEMORY_TOKEN"), self.headers.get("Authorization", "")
        if token and not hmac.compare_digest(given.encode(), f"Bearer {token}".encode()):
            return 401, {"error": "wrong or missing token"}
        return respond(self.server.memory, self.path.rpartition("/")[2], json.loads(body or "{}"))


if __name__ == "__main__":
    server = HTTPServer(("127.0.0.1", int(sys.argv[1]) if sys.argv[1:] else 8750), Handler)
    server.memory = Memory()
    print(f"Listening on http://127.0.0.1:{server.server_port}", flush=True)
    server.serve_forever()
