"""The pairing page: shows the code in the user's own browser, on loopback, behind a secret path."""

import hmac
import io
import secrets
from pathlib import Path
from typing import Any

import msgspec
import segno
from twisted.web.resource import Resource
from twisted.web.server import Request

from askahuman.agent import urls
from askahuman.agent.core import Agent
from askahuman.agent.invitation import Invitation
from askahuman.agent.page.visitor import is_this_user
from askahuman.relay.site import HEADERS, QuietSite

_FILES = {
    "": ("index.html", "text/html"),
    "page.css": ("page.css", "text/css"),
    "page.js": ("page.js", "text/javascript"),
}
_CSP = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src data:; connect-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
)


class Page(Resource):
    isLeaf = True

    def __init__(self, reactor: Any, agent: Agent) -> None:
        super().__init__()
        self._agent = agent
        self._invitation: Invitation | None = None
        self._secret = ""
        site = QuietSite(self, timeout=60, reactor=reactor)
        self._host = f"127.0.0.1:{reactor.listenTCP(0, site, interface='127.0.0.1').getHost().port}"

    def present(self, invitation: Invitation) -> dict[str, Any]:
        if new := invitation is not self._invitation:
            self._invitation, self._secret = invitation, secrets.token_urlsafe(24)
        drawing = io.StringIO()
        if not urls.is_local(invitation.view.app):
            segno.make(invitation.view.app, micro=False).terminal(drawing, compact=True, border=2)
        return {"page": f"http://{self._host}/{self._secret}/", "open": new, "qr": drawing.getvalue()}

    def render_GET(self, request: Request) -> bytes:
        for header, value in {
            **HEADERS,
            "Content-Security-Policy": _CSP,
            "Cache-Control": "no-store",
        }.items():
            request.setHeader(header, value)
        request.setHeader("Content-Type", "text/plain")
        if not self._is_welcome(request):
            request.setResponseCode(403)
            return b"This page is only for the user who is pairing, on this computer.\n"
        secret, _, name = b"/".join(request.postpath or []).partition(b"/")
        if self._invitation and hmac.compare_digest(secret, self._secret.encode()):
            if name == b"status":
                request.setHeader("Content-Type", "application/json")
                view = self._invitation.view
                qr = view.app and segno.make(view.app, micro=False).svg_data_uri(border=2, light="#fff")
                return msgspec.json.encode({**msgspec.structs.asdict(view), "qr": qr})
            if file := _FILES.get(name.decode(errors="replace")):
                request.setHeader("Content-Type", f"{file[1]}; charset=utf-8")
                return Path(__file__).with_name(file[0]).read_bytes()
        request.setResponseCode(404)
        return b"This pairing is over. Run `askahuman pair` for a new code.\n"

    def _is_welcome(self, request: Request) -> bool:
        # The address is on a browser's command line, which other users of the machine can read.
        visitor: Any = request.getClientAddress()
        return (
            request.getHeader("Host") == self._host
            and request.getHeader("Origin") in (None, f"http://{self._host}")
            and is_this_user(f"{visitor.host}:{visitor.port}", self._host)
        )
