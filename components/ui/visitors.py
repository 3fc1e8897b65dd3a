"""Who is asking, and which files are theirs. Gradio would serve any of its files to anyone who knows the path.

On a public page a visitor is a random cookie. Otherwise everyone is the local user.
"""

import hashlib
import json
import os
import re
import secrets
import shutil
from dataclasses import dataclass, field
from pathlib import Path
from typing import cast

from cachetools import TTLCache
from gradio.context import LocalContext
from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from ..limits import VISITORS_REMEMBERED
from ..runs import LOCAL_OWNER, Runtime

COOKIE = "studiolo_visitor"
# Whatever text gets into the page, the browser asks no other site for anything.
POLICY = "default-src 'self' data: blob: 'unsafe-inline' 'unsafe-eval'; form-action 'self'"
DAY, MB = 24 * 3600, 1_000_000
SPARE_DISK = 500 * MB  # So that uploads never leave the store without room.
REQUEST_BYTES = 50 * MB  # Of anything but an upload.

_FILE = re.compile(r"/gradio_api/file[=/](.*)", re.DOTALL)
# Gradio's other routes relay to further hosts, record the screen, or edit the app.
_OPEN = re.compile(
    r"/gradio_api/(?:info|openapi\.json|login_check|startup-events|upload|upload_progress|cancel|reset"
    r"|(?:queue|call|heartbeat)/.*)/?"
)
_FOLDERS = re.compile(r"(?<![\w:/.])(?:/[^\s/]+)+/(?=\S)")


@dataclass
class Visitor:
    owner: str
    granted: set[Path] = field(default_factory=set)
    uploaded: int = 0  # Bytes.

    @property
    def is_local(self) -> bool:
        return self.owner == LOCAL_OWNER

    def grant(self, *paths: Path | str) -> None:
        """Let the visitor use and fetch these files, and those in these folders."""
        if not self.is_local:
            self.granted.update(Path(os.path.normpath(path)) for path in paths)

    def may_use(self, given: Path | str) -> bool:
        path = Path(os.path.normpath(given))
        return self.is_local or not self.granted.isdisjoint([path, *path.parents])

    def reading(self, message: str) -> str:
        """A message without the server's folders and addresses."""
        return (
            message if self.is_local else _FOLDERS.sub("", re.sub(r"https?://\S+(?<![.,;)])", "its address", message))
        )


def visitor() -> Visitor:
    """Whom the running handler is for."""
    request = LocalContext.request.get(None)
    assert request is not None, "Only a handler has a visitor."
    return cast(Visitor, request.state.visitor)


class Door:
    """Middleware that knows each request's visitor."""

    def __init__(self, app: ASGIApp, runtime: Runtime, public: bool) -> None:
        self._app, self._runtime, self._public = app, runtime, public
        self._lifetime = int(runtime.limits.keep_days * DAY)
        self._visitors: TTLCache[str, Visitor] = TTLCache(VISITORS_REMEMBERED, max(self._lifetime, 1))

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        request, reply = Request(scope), bytearray()
        path, token = scope["path"], request.cookies.get(COOKIE) or secrets.token_hex(16)
        request.state.visitor = guest = self._visitor(token)
        uploading, status = self._public and path.rstrip("/") == "/gradio_api/upload", 0

        async def answer(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status, headers = message["status"], MutableHeaders(scope=message)
                headers["Content-Security-Policy"] = POLICY
                if self._public and path.rstrip("/") in ("", "/config"):
                    headers.append("Set-Cookie", self._cookie(request, token))
            elif uploading and status == 200:
                reply.extend(message.get("body", b""))
                if not message.get("more_body"):
                    guest.grant(*json.loads(reply))
                    guest.uploaded += _length(request)
            await send(message)

        await (self._refusal(request, guest, uploading) or self._app)(scope, receive, answer)

    def _visitor(self, token: str) -> Visitor:
        if not self._public:
            return Visitor(LOCAL_OWNER)
        owner = hashlib.sha256(token.encode()).hexdigest()[:32]  # So that the store holds no cookie.
        return self._visitors.setdefault(owner, Visitor(owner))

    def _cookie(self, request: Request, token: str) -> str:
        """A Space is shown in a frame of another site, where only a partitioned cookie is kept."""
        secure = "https" in (request.url.scheme, request.headers.get("X-Forwarded-Proto"))
        site = "SameSite=None; Secure; Partitioned" if secure else "SameSite=Lax"
        return f"{COOKIE}={token}; Max-Age={self._lifetime}; Path=/; HttpOnly; {site}"

    def _refusal(self, request: Request, guest: Visitor, uploading: bool) -> Response | None:
        path, limits = request.scope["path"], self._runtime.limits
        if not self._public:
            return None
        if file := _FILE.fullmatch(path):
            return None if guest.may_use(file[1]) else PlainTextResponse("There is no such file.", 404)
        if path.startswith("/gradio_api/") and not _OPEN.fullmatch(path):
            return PlainTextResponse("There is no such page.", 404)
        if request.method == "POST" and "transfer-encoding" in request.headers and not uploading:
            return PlainTextResponse("The request must state its length.", 411)
        if not uploading:
            return PlainTextResponse("The request is too large.", 413) if _length(request) > REQUEST_BYTES else None
        if guest.uploaded + _length(request) > limits.disk_mb * MB:
            return PlainTextResponse(f"This page keeps at most {limits.disk_mb:,g} MB of uploads for a visitor.", 413)
        if shutil.disk_usage(self._runtime.store.folder).free < _length(request) + SPARE_DISK:
            return PlainTextResponse("The server's disk is full; try again later.", 507)
        return None


def _length(request: Request) -> int:
    return int(request.headers.get("Content-Length", 0))
