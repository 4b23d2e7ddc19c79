"""Who may ask: Host and Origin on every route, a token if one is set, and the headers that confine a page."""

import ipaddress
from collections.abc import Collection
from hashlib import sha256
from hmac import compare_digest
from urllib.parse import urlencode, urlsplit

from starlette.requests import Request
from starlette.responses import JSONResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

_COOKIE = "watchfloor_access"
_CONFINING_HEADERS = [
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


class Guard:
    """ASGI middleware that refuses a request before the app sees it, and adds the confining headers to any answer."""

    def __init__(self, app: ASGIApp, hosts: Collection[str] | None, token: str | None) -> None:
        self._app = app
        self._hosts = None if hosts is None else {host.lower() for host in hosts}
        self._token_digest = _digest(token) if token else None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return

        async def send_confined(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = _confined(message["headers"])
            await send(message)

        respond = self._intercept(Request(scope)) or self._app
        await respond(scope, receive, send_confined)

    def _intercept(self, request: Request) -> Response | None:
        """The guard's own answer, or None if the request may pass."""
        if not self._answers_for(request.headers.get("host", "")):
            return _refusal("this host name is not allowed; see --allow-host", 403)
        if _comes_from_another_site(request):
            return _refusal("requests from other sites are not allowed", 403)
        if self._token_digest is None:
            return None
        typed = request.query_params.get("token")
        if typed is not None and compare_digest(_digest(typed), self._token_digest):
            return _move_token_into_cookie(request, self._token_digest)
        if _carries_token(request, self._token_digest):
            return None
        return _refusal("a token is needed: add ?token=… to the address, or send it as a Bearer token", 401)

    def _answers_for(self, host_header: str) -> bool:
        """Whether the name is one of ours.

        A page at evil.example can point that name at 127.0.0.1 and then read us as its own site (DNS rebinding).
        That takes a name which a stranger controls, and neither an address nor a name without a dot is one.
        """
        name = _host_name(host_header)
        if not name:
            return False
        if is_loopback(name):
            return True
        if self._token_digest and _address(name):
            return True
        if self._hosts is not None:
            return name in self._hosts
        return "." not in name and ":" not in name


def is_loopback(host: str) -> bool:
    address = _address(host)
    return address.is_loopback if address else host == "localhost"


def _address(host: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(host)
    except ValueError:
        return None


def _host_name(host_header: str) -> str | None:
    """The name in a Host header, without its port. None if the header is malformed."""
    if "@" in host_header:  # In `evil.example@localhost`, a URL parser would see only the harmless part.
        return None
    try:
        return urlsplit(f"//{host_header}").hostname
    except ValueError:
        return None


def _comes_from_another_site(request: Request) -> bool:
    headers = request.headers
    origin = headers.get("origin")
    if origin is not None:
        _, _, origin_host = origin.partition("://")
        if origin_host.lower() != headers["host"].lower():
            return True
    # An <img> or <script> on another site sends no Origin. A link that the user follows from there is welcome.
    return headers.get("sec-fetch-site") == "cross-site" and headers.get("sec-fetch-mode") != "navigate"


def _digest(token: str) -> str:
    """Tokens are compared as digests, which have one length whatever was sent."""
    return sha256(token.encode(errors="replace")).hexdigest()


def _carries_token(request: Request, token_digest: str) -> bool:
    bearer = request.headers.get("authorization", "").removeprefix("Bearer ")
    if compare_digest(_digest(bearer), token_digest):
        return True
    # The cookie holds the token's digest, and never the token.
    cookie = request.cookies.get(_COOKIE, "")
    return compare_digest(_digest(cookie), _digest(token_digest))


def _move_token_into_cookie(request: Request, token_digest: str) -> Response:
    """Redirect to the same address without the token, so that it leaves the address bar and the history."""
    # A browser would take `//evil.example` or `/\evil.example` for another host.
    address = "/" + request.url.path.lstrip("/\\")
    others = [(name, value) for name, value in request.query_params.multi_items() if name != "token"]
    if others:
        address += f"?{urlencode(others)}"
    response = RedirectResponse(address, 303)
    response.set_cookie(_COOKIE, token_digest, httponly=True, samesite="lax", secure=request.url.scheme == "https")
    return response


def _refusal(message: str, status: int) -> Response:
    return JSONResponse({"error": message}, status)


def _confined(headers: list[tuple[bytes, bytes]]) -> list[tuple[bytes, bytes]]:
    confined = [*headers, *_CONFINING_HEADERS]
    # Static files say themselves how they may be cached. All else holds records, which should not stay on disk.
    if not any(name in (b"cache-control", b"etag") for name, _ in headers):
        confined.append((b"cache-control", b"no-store"))
    return confined
