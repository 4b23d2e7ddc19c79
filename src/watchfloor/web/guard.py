"""Who may ask: Host and Origin on every route, a token if one is set, and the headers that confine a page."""

import ipaddress
from collections.abc import Collection
from hashlib import sha256
from hmac import compare_digest
from urllib.parse import urlencode, urlsplit

from starlette.requests import Request
from starlette.responses import JSONResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

LOOPBACK = ("localhost", "127.0.0.1", "::1")
_COOKIE = "watchfloor_access"
_HEADERS = [
    (
        b"content-security-policy",
        b"default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self';"
        b" form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    ),
    (b"x-content-type-options", b"nosniff"),
    (b"referrer-policy", b"same-origin"),
    (b"cross-origin-resource-policy", b"same-origin"),
    (b"x-dns-prefetch-control", b"off"),
]


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def _is_address(host: str) -> bool:
    try:
        ipaddress.ip_address(host)
    except ValueError:
        return False
    return True


def _digest(token: str) -> str:
    return sha256(token.encode(errors="replace")).hexdigest()


class Guard:
    def __init__(self, app: ASGIApp, hosts: Collection[str] | None, token: str | None) -> None:
        self.app, self.hosts = app, None if hosts is None else {host.lower() for host in hosts}
        self.secret = _digest(token) if token else None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self.app(scope, receive, send)
            return

        async def confined(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = message["headers"] = [*message["headers"], *_HEADERS]
                if not any(name in (b"cache-control", b"etag") for name, _ in headers):
                    headers.append((b"cache-control", b"no-store"))
            await send(message)

        await (self._refusal(Request(scope)) or self.app)(scope, receive, confined)

    def _known(self, host: str) -> bool:
        try:
            name = urlsplit(f"//{host}").hostname or ""
        except ValueError:
            return False
        if not name or "@" in host:
            return False
        # DNS rebinding needs a name that a stranger controls, which an address or a name without a dot is not.
        if is_loopback(name) or (self.secret and _is_address(name)):
            return True
        return "." not in name and ":" not in name if self.hosts is None else name in self.hosts

    def _refusal(self, request: Request) -> Response | None:
        host, origin = request.headers.get("host", ""), request.headers.get("origin")
        if not self._known(host):
            return JSONResponse({"error": "this host name is not allowed; see --allow-host"}, 403)
        foreign = origin is not None and origin.partition("://")[2].lower() != host.lower()
        embedded = (
            request.headers.get("sec-fetch-site") == "cross-site"
            and request.headers.get("sec-fetch-mode") != "navigate"
        )
        if foreign or embedded:
            return JSONResponse({"error": "requests from other sites are not allowed"}, 403)
        if self.secret is None:
            return None
        typed = request.query_params.get("token")
        if typed is not None and compare_digest(_digest(typed), self.secret):
            # The token moves into a cookie, and out of the address bar and the history.
            rest = urlencode([pair for pair in request.query_params.multi_items() if pair[0] != "token"])
            response = RedirectResponse("/" + request.url.path.lstrip("/\\") + f"?{rest}" * bool(rest), 303)
            response.set_cookie(
                _COOKIE, self.secret, httponly=True, samesite="lax", secure=request.url.scheme == "https"
            )
            return response
        bearer = _digest(request.headers.get("authorization", "").removeprefix("Bearer "))
        if compare_digest(bearer, self.secret) or compare_digest(
            _digest(request.cookies.get(_COOKIE, "")), _digest(self.secret)
        ):
            return None
        return JSONResponse(
            {"error": "a token is needed: add ?token=… to the address, or send it as a Bearer token"}, 401
        )
