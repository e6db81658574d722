"""A mock of an OpenAI-compatible server, on this machine."""

import json
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple


class Answer(NamedTuple):
    content: str | None = ""
    finish_reason: str = "stop"
    status: int = 200
    headers: tuple = ()
    raw: str | None = None


class ChatServer(ThreadingHTTPServer):
    """Answers each request with `answer(last message)`: a text or an `Answer`."""

    request_queue_size = 128

    def __init__(self, answer):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.answer, self.requests, self.headers = answer, [], []
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    @property
    def asked(self):
        return [request["messages"][-1]["content"] for request in self.requests]

    def stop(self):
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append(request)
        self.server.headers.append(self.headers)
        answer = Answer(status=404)
        if self.path == "/v1/chat/completions":
            answer = self.server.answer(request["messages"][-1]["content"])
        answer = answer if isinstance(answer, Answer) else Answer(answer)
        choice = {"message": {"content": answer.content}, "finish_reason": answer.finish_reason}
        usage = {"prompt_tokens": 10, "completion_tokens": 3}
        body = (answer.raw or json.dumps({"choices": [choice], "usage": usage})).encode()
        with suppress(ConnectionError):
            self.send_response(answer.status)
            for header in (*answer.headers, ("Content-Length", len(body))):
                self.send_header(*header)
            self.end_headers()
            self.wfile.write(body)

    def log_message(self, *_):
        pass
