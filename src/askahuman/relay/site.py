"""What the relay serves over HTTP: the landing page, the app, /ws and /healthz."""

import gzip
import html
import mimetypes
import re
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

from twisted.web.resource import Resource
from twisted.web.server import Request, Site

from askahuman.relay.boxes import Boxes
from askahuman.relay.websocket import Sockets

STATIC = Path(__file__).with_name("static")
CSP = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; manifest-src 'self'; "
    "worker-src 'self'; connect-src 'self' wss: ws://*.onion:* ws://localhost:* ws://127.0.0.1:*; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
)
HEADERS = {
    "Content-Security-Policy": CSP,
    "X-Frame-Options": "DENY",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Server": "askahuman",
}
_PAGES = {"": "index.html", "app": "app.html"}
_TEMPLATES = ("index.html", "llms.txt")
_FILE_NAME = re.compile(r"(assets/)?\w[\w.-]*")
_HOST = re.compile(r"[\w.:\[\]-]+")


class QuietSite(Site):
    """Keeps no access log, and shows no traceback."""

    noisy = displayTracebacks = False

    def log(self, request: object) -> None:
        pass


def peer_address(request: Request) -> str:
    return str(getattr(request.getClientAddress(), "host", "local"))


def build_site(boxes: Boxes, address_of: Callable[[Request], str] = peer_address) -> Site:
    root = _Root(Sockets(boxes, address_of))
    return QuietSite(root, timeout=boxes.limits.handshake_seconds, reactor=boxes.clock)


class _Root(Resource):
    isLeaf = True

    def __init__(self, sockets: Sockets) -> None:
        super().__init__()
        self._sockets = sockets

    def render_GET(self, request: Request) -> Any:
        path = b"/".join(request.postpath or []).decode(errors="replace")
        if path == "ws":
            return self._sockets.render(request)
        for name, value in HEADERS.items():
            request.setHeader(name, value)
        request.setHeader("Content-Type", "text/plain; charset=utf-8")
        if path == "healthz":
            return b"ok\n"
        if path == "app/":
            request.redirect(b"../app")
            return b""
        name = _PAGES.get(path, path)
        if not _FILE_NAME.fullmatch(name) or len(name) > 200 or not (STATIC / name).is_file():
            request.setResponseCode(404)
            return b"Not found. The app is at /app.\n"
        return _render_file(request, name)


def _render_file(request: Request, name: str) -> bytes:
    kind = "application/manifest+json" if name.endswith(".webmanifest") else mimetypes.guess_type(name)[0]
    request.setHeader("Content-Type", f"{kind}; charset=utf-8" if str(kind).startswith("text/") else str(kind))
    request.setHeader("Cache-Control", "max-age=31536000, immutable" if "/" in name else "no-cache")
    request.setHeader("Vary", "Accept-Encoding")
    plain, packed = _read(name, (STATIC / name).stat().st_mtime_ns)
    if name in _TEMPLATES:
        return plain.replace(b"{{relay}}", html.escape(_base_url(request)).encode())
    if "gzip" not in (request.getHeader("Accept-Encoding") or ""):
        return plain
    request.setHeader("Content-Encoding", "gzip")
    return packed


@cache
def _read(name: str, modified: int) -> tuple[bytes, bytes]:
    plain = (STATIC / name).read_bytes()
    return plain, gzip.compress(plain)


def _base_url(request: Request) -> str:
    host = request.getHeader("Host") or ""
    return f"{'https' if request.isSecure() else 'http'}://{host if _HOST.fullmatch(host) else 'localhost'}"
