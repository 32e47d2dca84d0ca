"""What every request must pass before its body is read, and the headers of every answer."""

import secrets

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

#: The most bytes in an options file or a form. An upload may exceed its own limit by the lines that wrap it.
MAX_FORM_BYTES, _WRAPPING_BYTES = 1_000_000, 10_000

_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
        "frame-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cross-Origin-Opener-Policy": "same-origin",
}
#: A report has styles of its own, and never a script.
REPORT_POLICY = (
    "default-src 'none'; style-src 'unsafe-inline'; img-src data:; form-action 'none'; base-uri 'none'; "
    "frame-ancestors 'self'; sandbox allow-same-origin allow-modals"
)


def size_in_words(n_bytes: int) -> str:
    return f"{n_bytes / 1e9:g} GB" if n_bytes >= 1e9 else f"{n_bytes / 1e6:g} MB"


def too_large(limit: int) -> str:
    return f"That file is over the limit of {size_in_words(limit)}. Audit it with the command line, which has no limit."


class Guard:
    """The secret is the first step of the path. A cookie would also go to every other server on this machine."""

    def __init__(self, app: ASGIApp, secret: str, port: int, max_upload: int) -> None:
        self._app, self._secret, self._max_upload = app, secret.encode(), max_upload
        # A browser leaves out the port that is HTTP's own.
        self._hosts = {f"{name}:{port}".removesuffix(":80") for name in ("127.0.0.1", "localhost")}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        answer = self._app
        if refusal := self._refusal(scope):
            answer = PlainTextResponse(refusal[1], refusal[0], {"Connection": "close"})
        await answer(scope, receive, with_headers)

    def _refusal(self, scope: Scope) -> tuple[int, str] | None:
        headers, path = Headers(scope=scope), scope["path"]
        if headers.get("host", "").lower() not in self._hosts:
            return 403, "Evenhand answers only to its own host name."
        if not secrets.compare_digest(path[1:].partition("/")[0].encode(errors="replace"), self._secret):
            return 403, "Open the whole address that `evenhand app` printed. It is new at each start."
        if "transfer-encoding" in headers:
            return 411, "A request must state its length."
        length = int(headers.get("content-length", 0))
        if path.endswith("/upload"):
            return (413, too_large(self._max_upload)) if length > self._max_upload + _WRAPPING_BYTES else None
        return (413, f"That is over the limit of {size_in_words(MAX_FORM_BYTES)}.") if length > MAX_FORM_BYTES else None
