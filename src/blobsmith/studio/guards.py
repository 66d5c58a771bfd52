"""The studio answers only its own page, and programs on this machine."""

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from blobsmith.studio.limits import REQUEST_BYTES, UPLOAD_BYTES, in_words

# Any port will do, since a tunnel may change it.
HOSTS = ("127.0.0.1", "localhost", "[::1]")

_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'self'; img-src 'self' data: blob:; base-uri 'none'; frame-ancestors 'none'"
    ),
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-cache",  # After an upgrade, old modules must not meet new ones.
}
_TOO_LARGE = (
    f"the request is above the limit, which is {in_words(UPLOAD_BYTES)} for a file,"
    f" and {in_words(REQUEST_BYTES)} for anything else"
)


class SameOriginOnly:
    """Refuses what other sites' pages send, and keeps our page from loading anything of theirs."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        answer = self.app
        if scope["type"] == "http" and _is_foreign(Headers(scope=scope)):
            answer = JSONResponse({"detail": "the studio answers only its own page"}, 403)
        await answer(scope, receive, send_with_headers)


class TellingLimits:
    """Starlette refuses a large body with a bare 413, which no handler of ours gets to see."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        is_refused = False

        async def send_or_explain(message: Message) -> None:
            nonlocal is_refused
            if message.get("status") == 413:
                is_refused = True
                await JSONResponse({"detail": _TOO_LARGE}, 413)(scope, receive, send)
            elif not is_refused:
                await send(message)

        await self.app(scope, receive, send_or_explain)


def _is_foreign(headers: Headers) -> bool:
    return "origin" in headers and headers["origin"] != f"http://{headers.get('host')}"
