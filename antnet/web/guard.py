"""Who may use the server. Every request passes here before its body is read."""

import re
from ipaddress import ip_address
from secrets import compare_digest

from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import JSONResponse, PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from antnet.web.limits import MOST_REQUEST_BYTES, TOO_MANY_BYTES

HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' blob:; base-uri 'none'; "
    "form-action 'self'; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-cache",
}


def is_loopback(host: str) -> bool:
    try:
        return ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return host.casefold() == "localhost"


class Guard:
    """With no token, only requests addressed to this machine's loopback get through."""

    def __init__(self, app: ASGIApp, token: str | None) -> None:
        self._app, self._token = app, token

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                for name, value in HEADERS.items():
                    MutableHeaders(scope=message).setdefault(name, value)
            await send(message)

        reply = self._reply(HTTPConnection(scope)) if scope["type"] == "http" else None
        await (reply or self._app)(scope, receive, send_with_headers)

    def _reply(self, request: HTTPConnection) -> Response | None:
        """None lets the request through."""
        headers, host = request.headers, request.headers.get("host", "")
        is_page = request.scope["path"] == "/" and request.scope["method"] == "GET"
        # Another site can point its own name at 127.0.0.1, but then Host has that name.
        if not self._token and not is_loopback(re.sub(r":\d+$", "", host)):
            return _refusal(403, "This server answers only as localhost; see --host and --token.")
        is_own_origin = headers.get("origin") in {None, f"http://{host}", f"https://{host}"}
        is_own_site = headers.get("sec-fetch-site") in {None, "none", "same-origin"}
        if not is_own_origin or not (is_own_site or is_page):  # any site may link to the page
            return _refusal(403, "Pages of other sites may not use this server.")
        if self._token and (reply := self._check_token(request, self._token, is_page)):
            return reply
        length = headers.get("content-length", "")
        if length.isdecimal() and int(length) > MOST_REQUEST_BYTES:
            return _refusal(413, TOO_MANY_BYTES)
        return None

    def _check_token(self, request: HTTPConnection, token: str, is_page: bool) -> Response | None:
        def is_right(given: str) -> bool:
            return compare_digest(given.encode(), token.encode())

        # A host's ports share their cookies.
        cookie = f"antnet-{request.scope['server'][1]}"
        if is_page and is_right(request.query_params.get("token", "")):
            welcome = RedirectResponse("/", 303)
            welcome.set_cookie(cookie, token, httponly=True, samesite="lax")
            return welcome
        scheme, _, bearer = request.headers.get("authorization", "").partition(" ")
        if is_right(bearer if scheme.casefold() == "bearer" else request.cookies.get(cookie, "")):
            return None
        advice = "This server needs its token: open the whole link that `antnet serve` printed"
        refusal = (
            PlainTextResponse(f"{advice}.", 401)
            if is_page
            else _refusal(401, f"{advice}, or send `Authorization: Bearer TOKEN`.")
        )
        refusal.headers["WWW-Authenticate"] = "Bearer"
        return refusal


def _refusal(status: int, detail: str) -> Response:
    return JSONResponse({"detail": detail}, status)
