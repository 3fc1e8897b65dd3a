"""A search provider and its pages on one loopback server. To use it: `from tests.evidence.fake_web import web as web`.

    url = web.page("/tides", "<p>The moon pulls the sea.</p>")
    web.result(url, title="Tides", snippet="About tides")
    await search_web("tides", ["duckduckgo"])

While it is active, the event loop looks names up in `web.hosts` alone, and every connection of an asynchronous httpx
client is led to this server, whatever address was dialled. So nothing leaves, even if the address check is broken.
"""

import asyncio
import socket
import threading
from contextlib import suppress
from html import escape
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs

import httpcore
import pytest
from ddgs.engines import ENGINES
from ddgs.engines.duckduckgo import Duckduckgo

HOST = "pages.test"
# It has to pass for public. It is only ever recorded, never connected to.
PUBLIC = "93.184.216.34"


class FakeWeb(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.hosts = {HOST: [PUBLIC]}
        self.unreachable = set()
        self.search_status = 200
        self.before_search = lambda: None
        self.results = []
        self.pages = {}
        self.tls = None
        self.closing = threading.Event()
        self.queries, self.looked_up, self.dialled, self.requests = [], [], [], []

    def page(self, path, body="", *, status=200, headers=None):
        """Serves text, bytes, or the chunks of a generator function, and returns the URL."""
        self.pages[path] = (status, {"Content-Type": "text/html; charset=utf-8", **(headers or {})}, body)
        return f"http://{HOST}{path}"

    def redirect(self, path, location):
        return self.page(path, status=302, headers={"Location": location})

    def result(self, url, title="A title", snippet="A snippet."):
        self.results.append(
            f'<div class="body"><h2>{escape(title)}</h2><a href="{escape(url)}">{escape(snippet)}</a></div>'
        )

    def get_request(self):
        connection, client = super().get_request()
        return self.tls.wrap_socket(connection, server_side=True) if self.tls else connection, client


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        web = self.server
        web.queries += parse_qs(self.rfile.read(int(self.headers["Content-Length"])).decode())["q"]
        web.before_search()
        self.reply(web.search_status, {"Content-Type": "text/html; charset=utf-8"}, f"<html>{''.join(web.results)}")

    def do_GET(self):
        self.server.requests.append((self.headers["Host"], self.path))
        self.reply(*self.server.pages.get(self.path, (404, {}, "")))

    def reply(self, status, headers, body):
        with suppress(ConnectionError):  # A client that has reached a limit hangs up.
            self.send_response(status)
            for name, value in headers.items():
                self.send_header(name, value)
            self.end_headers()
            for chunk in body() if callable(body) else [body]:
                self.wfile.write(chunk.encode() if isinstance(chunk, str) else chunk)

    def log_message(self, *_):
        pass


@pytest.fixture
def web(monkeypatch):
    server = FakeWeb()
    connect = httpcore.AnyIOBackend.connect_tcp

    async def look_up(_loop, host, port, **_):
        server.looked_up.append(host)
        numeric = {"type": socket.SOCK_STREAM, "flags": socket.AI_NUMERICHOST}  # Asks no name server.
        return [entry for one in server.hosts.get(host, [host]) for entry in socket.getaddrinfo(one, port, **numeric)]

    async def dial(backend, host, port, **options):
        server.dialled.append((host, port))
        if host in server.unreachable:
            raise httpcore.ConnectError("unreachable")
        return await connect(backend, *server.server_address, **options)

    monkeypatch.setattr(asyncio.BaseEventLoop, "getaddrinfo", look_up)
    monkeypatch.setattr(httpcore.AnyIOBackend, "connect_tcp", dial)
    # The client inside ddgs is not Python, so it is given this server as its only provider, and no proxy.
    monkeypatch.setitem(ENGINES, "text", {"duckduckgo": Duckduckgo})
    monkeypatch.setattr(Duckduckgo, "search_url", f"http://127.0.0.1:{server.server_port}/")
    for proxy in ("ddgs_proxy", "primp_proxy", "http_proxy", "all_proxy"):
        monkeypatch.delenv(proxy, raising=False)
        monkeypatch.delenv(proxy.upper(), raising=False)
    threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    yield server
    server.closing.set()
    server.shutdown()
    server.server_close()
