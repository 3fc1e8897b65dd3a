"""arXiv, OpenAlex and a retriever service on one loopback server.

To use it: `from tests.evidence.papers.fake_scholar import services as services`.

    services.arxiv.serve(Reply(status=429), atom(paper))
    services.openalex.serve(works(paper))
    await Scholar(tmp_path, services.arxiv.url, services.openalex.url).search(["tides"])

Each endpoint gives its replies in turn and then repeats the last; at first it finds nothing. Pauses are cut short.
"""

import json
import socket
import threading
import time
from contextlib import suppress
from dataclasses import dataclass, field
from html import escape
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

import pytest

from components.evidence.papers import arxiv, service


@dataclass(frozen=True)
class Reply:
    body: str = ""
    status: int = 200
    headers: dict = field(default_factory=dict)
    delay: float = 0.0


@dataclass(frozen=True)
class Request:
    params: dict
    body: dict | None
    headers: dict
    time: float


class Endpoint:
    def __init__(self, url, reply):
        self.url, self.replies, self.requests = url, [reply], []

    def serve(self, *replies):
        self.replies = list(replies)


def atom(*papers, total=None):
    """With a total and no papers, one of arXiv's spurious empty pages."""
    entries = "".join(
        f"<entry><id>http://arxiv.org/abs/{paper.arxiv}v2</id><title>{escape(paper.title)}</title>"
        f"<summary>{escape(paper.abstract)}</summary><published>{paper.year}-01-02T00:00:00Z</published>"
        f"{''.join(f'<author><name>{escape(name)}</name></author>' for name in paper.authors)}</entry>"
        for paper in papers
    )
    return Reply(
        '<feed xmlns="http://www.w3.org/2005/Atom" xmlns:os="http://a9.com/-/spec/opensearch/1.1/">'
        f"<os:totalResults>{total or len(papers)}</os:totalResults>{entries}</feed>"
    )


def works(*papers):
    def work(paper):
        index = {}
        for place, word in enumerate(paper.abstract.split()):
            index.setdefault(word, []).append(place)
        return {
            "title": paper.title,
            "doi": f"https://doi.org/{paper.doi.lower()}" if paper.doi else None,
            "publication_year": paper.year,
            "authorships": [{"author": {"display_name": name}} for name in paper.authors],
            "primary_location": {"source": {"display_name": paper.venue} if paper.venue else None},
            "abstract_inverted_index": index or None,
        }

    return Reply(json.dumps({"results": [work(paper) for paper in papers]}))


def summaries(*papers):
    keys = [f"arxivid{paper.arxiv}" for paper in papers]
    texts = [
        f"bibkey: {key}\nTitle: {paper.title}\nAbstract: {paper.abstract}\nAuthors: {', '.join(paper.authors)}"
        for key, paper in zip(keys, papers, strict=True)
    ]
    titles = [paper.title.partition(":")[0] for paper in papers]
    result = {"search_keywords": "", "summarys": texts, "done": False, "score": 0.0, "titles": titles, "bibkeys": keys}
    return Reply(json.dumps([result]))


def recorded(path):
    """A file of `api-replies`: arXiv's come with their status, OpenAlex's are the body alone."""
    text = path.read_text(encoding="utf-8")
    record = json.loads(text)
    return Reply(record["body"], record["status_code"]) if "body" in record else Reply(text)


class FakeServices(ThreadingHTTPServer):
    def __init__(self, dead_port):
        super().__init__(("127.0.0.1", 0), Handler)
        base = f"http://127.0.0.1:{self.server_port}"
        self.arxiv = Endpoint(f"{base}/arxiv", atom())
        self.openalex = Endpoint(f"{base}/openalex", works())
        self.retriever = Endpoint(f"{base}/retriever", summaries())
        self.dead_url = f"http://127.0.0.1:{dead_port}/"
        self.closing = threading.Event()


class Handler(BaseHTTPRequestHandler):
    def do_GET(self, body=None):
        url = urlsplit(self.path)
        endpoint = getattr(self.server, url.path.strip("/"))
        endpoint.requests.append(Request(dict(parse_qsl(url.query)), body, dict(self.headers), time.monotonic()))
        reply = endpoint.replies.pop(0) if len(endpoint.replies) > 1 else endpoint.replies[0]
        self.server.closing.wait(reply.delay)
        with suppress(ConnectionError):  # A client that has reached a limit hangs up.
            self.send_response(reply.status)
            for name, value in reply.headers.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(reply.body.encode())

    def do_POST(self):
        self.do_GET(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))

    def log_message(self, *_):
        pass


@pytest.fixture
def services(monkeypatch):
    monkeypatch.setattr(arxiv, "PAUSE_SECONDS", 0.0)
    monkeypatch.setattr(service, "FIRST_WAIT_SECONDS", 0.0)
    for name in ("no_proxy", "NO_PROXY"):
        monkeypatch.setenv(name, "127.0.0.1")
    with socket.socket() as dead:
        dead.bind(("127.0.0.1", 0))  # Bound and not listening: it refuses, and nobody else can take the port.
        with FakeServices(dead.getsockname()[1]) as server:
            threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
            yield server
            server.closing.set()
            server.shutdown()
