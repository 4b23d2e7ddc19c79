"""What notifications are sent to in tests: a real program, and a real HTTP server on loopback."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


def script(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)
    return path


def write_config(home, **notify):
    path = home / ".config" / "watchfloor" / "watchfloor.toml"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("[notify]\n" + "".join(f"{key} = {json.dumps(value)}\n" for key, value in notify.items()))
    return path


class Recorder:
    """A program that keeps its input, and then runs `then`."""

    def __init__(self, path, then=""):
        self.path = script(path, f'cat >> "$0.heard"\n{then}')
        self.heard = path.with_name(path.name + ".heard")
        self.heard.touch()

    def cards(self):
        return [json.loads(line) for line in self.heard.read_text().splitlines()]

    def ids(self):
        return sorted(card["instance_id"] for card in self.cards())


class Inbox(ThreadingHTTPServer):
    """Keeps each request's JSON, and answers with `status` once `answering` is set."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.messages, self.status, self.answering = [], 200, threading.Event()
        self.answering.set()
        self.host = f"127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()

    def __exit__(self, *_):
        self.answering.set()
        self.shutdown()
        self.server_close()

    def handle_error(self, *_):
        """A sender that was ended has hung up."""


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        status = self.server.status
        self.server.messages.append(json.loads(self.rfile.read(int(self.headers["content-length"]))))
        self.server.answering.wait()
        answer = json.dumps({"error": f"no access to {self.path} for {self.server.messages[-1].get('topic')}"}).encode()
        self.send_response(status)
        self.send_header("content-length", str(len(answer)))
        self.end_headers()
        self.wfile.write(answer)

    def log_message(self, *_):
        pass
