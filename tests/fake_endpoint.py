"""An OpenAI-compatible server on loopback, whose replies come from a function of the request."""

import base64
import io
import json
import re
import threading
import time
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from PIL import Image


@dataclass
class Call:
    """One request as it arrived. Header names are in lower case."""

    path: str
    headers: dict
    body: dict

    @property
    def parts(self):
        contents = [message["content"] for message in self.body.get("messages", [])] or [self.body.get("prompt", "")]
        return [part for parts in contents for part in ([{"text": parts}] if isinstance(parts, str) else parts)]

    @property
    def text(self):
        return "\n".join(part["text"] for part in self.parts if "text" in part)

    @property
    def images(self):
        urls = [part["image_url"]["url"] for part in self.parts if "image_url" in part]
        return [Image.open(io.BytesIO(base64.b64decode(url.partition(",")[2]))) for url in urls]

    @property
    def thinking(self):
        return self.body.get("chat_template_kwargs", {}).get("enable_thinking", False)


@dataclass
class Answer:
    """A word is a token, and `thought` is sent apart.

    `ending` is a finish reason, or a mishap: "silence" ends the stream without one, "cut" drops the connection, and
    "failure" sends an error inside the stream.
    """

    text: str
    thought: str = ""
    ending: str = "stop"


@dataclass
class Refusal:
    status: int
    message: str
    headers: dict = field(default_factory=dict)


class FakeEndpoint(ThreadingHTTPServer):
    """`reply` maps a `Call` to a string, an `Answer` or a `Refusal`. `listing` replaces the list of models."""

    request_queue_size = 128

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.reply = lambda call: "Scripted reply."
        self.models = {"fake-model": {}}
        self.listing = None
        self.key = None
        self.sends_usage = True
        self.delay = 0.0
        self.calls = []
        self.hang_ups = 0

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def respond(self, call):
        self.calls.append(call)
        if self.key and call.headers.get("authorization") != f"Bearer {self.key}":
            return Refusal(401, "Wrong key")
        if call.path == "/v1/models":
            return self.listing or {"data": [{"id": name, **more} for name, more in self.models.items()]}
        if call.path not in ("/v1/chat/completions", "/v1/completions"):
            return Refusal(404, "Not found")
        if call.body["model"] not in self.models:
            return Refusal(404, f"The model {call.body['model']} does not exist")
        reply = self.reply(call)
        return Answer(reply) if isinstance(reply, str) else reply


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "{}")
        call = Call(self.path, {name.lower(): value for name, value in self.headers.items()}, body)
        try:
            match self.server.respond(call):
                case Answer() as answer:
                    self.stream(call, answer)
                case Refusal(status, message, headers):
                    self.begin(status, "application/json", headers)
                    self.send(json.dumps({"error": {"message": message}}), "")
                case str(page):
                    self.begin(200, "text/html")
                    self.send(page, "")
                case value:
                    self.begin(200, "application/json")
                    self.send(json.dumps(value), "")
        except ConnectionError:
            self.server.hang_ups += 1

    do_GET = do_POST

    def stream(self, call, answer):
        pieces = [("reasoning_content", word) for word in words(answer.thought)]
        pieces += [("content", word) for word in words(answer.text)]
        sent = pieces[: call.body.get("max_tokens")]
        self.begin(200, "text/event-stream")
        for kind, word in sent:
            time.sleep(self.server.delay)
            choice = {"delta": {kind: word}} if "messages" in call.body else {"text": word}
            if call.body.get("logprobs"):
                choice["logprobs"] = {"content": [{"token": word, "logprob": -2.0}]}
            self.event(choices=[choice])
        if answer.ending == "cut":
            return
        if answer.ending == "failure":
            self.event(error={"message": "Out of memory"})
        elif answer.ending != "silence":
            self.event(choices=[{"finish_reason": "length" if sent != pieces else answer.ending}])
            if self.server.sends_usage:
                self.event(choices=[], usage={"prompt_tokens": len(words(call.text)), "completion_tokens": len(sent)})
        self.send("data: [DONE]\n\n", "")

    def begin(self, status, kind, headers=None):
        self.send_response(status)
        fixed = {"Content-Type": kind, "Transfer-Encoding": "chunked", "Connection": "close"}
        for name, value in (fixed | (headers or {})).items():
            self.send_header(name, value)
        self.end_headers()

    def event(self, **chunk):
        self.send(f"data: {json.dumps(chunk)}\n\n")

    def send(self, *chunks):
        """An empty chunk ends the body."""
        self.wfile.write(b"".join(b"%x\r\n%s\r\n" % (len(chunk.encode()), chunk.encode()) for chunk in chunks))

    def log_message(self, *_):
        pass


def words(text):
    return re.findall(r"\s*\S+|\s+", text)
