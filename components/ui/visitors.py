"""Who is asking, and which files are theirs. Gradio would serve any of its files to anyone who knows the path.

On a public page a visitor is a random cookie. Otherwise everyone is the local user.
"""

import hashlib
import json
import os
import re
import secrets
import shutil
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, cast

from cachetools import TTLCache
from gradio.context import LocalContext
from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import JSONResponse, PlainTextResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from ..limits import VISITORS_REMEMBERED
from ..runs import LOCAL_OWNER, Runtime

COOKIE = "studiolo_visitor"
# Whatever text gets into the page, the browser asks no other site for anything.
POLICY = "default-src 'self' data: blob: 'unsafe-inline' 'unsafe-eval'; form-action 'self'"
DAY, MB = 24 * 3600, 1_000_000
SPARE_DISK = 500 * MB  # So that uploads never leave the store without room.
REQUEST_BYTES = 50 * MB  # Of anything but an upload.
NO_SESSION = "There is no such session; reload the page."

_FILE = re.compile(r"/gradio_api/file=(.*)", re.DOTALL)
# Gradio's other routes relay to further hosts, record the screen, or edit the app.
_OPEN = re.compile(
    r"/gradio_api/(?:info|openapi\.json|login_check|startup-events|upload|upload_progress|cancel|reset"
    r"|(?:queue|call|heartbeat)/.*)/?"
)
_EVENT = re.compile(r"/gradio_api/(?:cancel|queue/join|call/.*)/?")
_STREAM = re.compile(r"/gradio_api/(?:heartbeat|call/.+)/([^/]+)/?")  # Ends in a session's name, or an event's.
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
        # A client names its own Gradio session, which holds its streams and the run on show. These are their owners.
        self._sessions: TTLCache[str, str] = TTLCache(VISITORS_REMEMBERED, DAY)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        request, reply = Request(scope, receive), bytearray()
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
            await send(message)

        refusal = self._refusal(request, guest, uploading) if self._public else None
        if self._public and not refusal and request.method == "POST" and _EVENT.fullmatch(path):
            body = await request.body()
            refusal, receive = self._event_refusal(request, guest, body), _replaying(body, receive)
        reserved = _length(request) if uploading and not refusal else 0  # At once, as uploads may overlap.
        guest.uploaded += reserved
        try:
            await (refusal or self._app)(scope, receive, answer)
        finally:
            if status != 200:
                guest.uploaded -= reserved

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
        if file := _FILE.fullmatch(path):
            return None if guest.may_use(file[1]) else PlainTextResponse("There is no such file.", 404)
        if path.startswith("/gradio_api/") and not _OPEN.fullmatch(path):
            return PlainTextResponse("There is no such page.", 404)
        stream = request.method == "GET" and _STREAM.fullmatch(path)
        session = stream[1] if stream else request.query_params.get("session_hash", "")
        if self._sessions.get(session, guest.owner) != guest.owner:
            return PlainTextResponse(NO_SESSION, 404)
        if request.method == "POST" and "transfer-encoding" in request.headers:
            return PlainTextResponse("The request must state its length.", 411)
        if not uploading:
            return PlainTextResponse("The request is too large.", 413) if _length(request) > REQUEST_BYTES else None
        if guest.uploaded + _length(request) > limits.disk_mb * MB:
            return PlainTextResponse(f"This page keeps at most {limits.disk_mb:,g} MB of uploads for a visitor.", 413)
        if shutil.disk_usage(self._runtime.store.folder).free < _length(request) + SPARE_DISK:
            return PlainTextResponse("The server's disk is full; try again later.", 507)
        return None

    def _event_refusal(self, request: Request, guest: Visitor, body: bytes) -> Response | None:
        """Gradio downloads a file that is given as a URL, whatever its size, before any handler is asked."""
        objects: list[dict[str, Any]] = []
        with suppress(ValueError, RecursionError):  # Gradio refuses such a body itself.
            json.loads(body, object_hook=objects.append)
        if any(str(item.get("path")).startswith(("http:", "https:")) for item in objects):
            message = "This page fetches no file from a URL; upload it."
            return JSONResponse({"detail": [{"__type__": "validate", "is_valid": False, "message": message}]}, 422)
        if objects and (session := objects[-1].get("session_hash")):  # The outermost object is read last.
            if self._sessions.get(str(session), guest.owner) != guest.owner:
                return PlainTextResponse(NO_SESSION, 404)
            if COOKIE in request.cookies:  # Without one, the client's next request is another visitor's.
                self._sessions[str(session)] = guest.owner
        return None


def _replaying(body: bytes, receive: Receive) -> Receive:
    """For the app, after the body has been read here."""
    unread = [{"type": "http.request", "body": body}]

    async def replay() -> Message:
        return unread.pop() if unread else await receive()

    return replay


def _length(request: Request) -> int:
    return int(request.headers.get("Content-Length", 0))
