"""The token, without which the API answers nobody.

It is no cookie, because browsers send those to every port of a host, and so to other users'
servers. The page keeps it in the storage of its own origin, and sends it as scripts do.
"""

import html
import os
import re
import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from starlette.datastructures import Headers
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from blobsmith.errors import BlobsmithError, blaming
from blobsmith.studio.privacy import OTHERS, private_file, write_privately

VARIABLE = "BLOBSMITH_STUDIO_TOKEN"
_FILE = ".blobsmith-token"
_REFUSAL = "the studio needs its token; open the address that it printed when it started"


def find_token(folder: Path) -> str:
    """The user's choice, or else one that is kept with the projects, so it outlasts a restart."""
    if chosen := os.environ.get(VARIABLE):
        if not re.fullmatch(r"[!-~]+", chosen):
            raise BlobsmithError(f"{VARIABLE} may hold only ASCII letters, digits and punctuation")
        return chosen
    path = folder / _FILE
    with blaming(f"cannot keep a token in {folder}"):
        if path.exists() and _is_exposed(path):
            path.unlink()
        if not path.exists():
            # Of two studios that start together, both take the token of the first.
            with suppress(BlobsmithError), private_file(path, overwrite=False) as file:
                file.write(secrets.token_hex(24).encode())
        token = path.read_text(errors="replace").strip()
    if not re.fullmatch(r"[0-9a-f]{48}", token):
        raise BlobsmithError(f"the token in {path} is damaged; delete that file to get a new one")
    return token


def _is_exposed(path: Path) -> bool:
    status = path.stat()
    return os.name == "posix" and bool(status.st_uid != os.getuid() or status.st_mode & OTHERS)


@contextmanager
def forwarding_page(folder: Path, address: str) -> Iterator[str]:
    """The address of a private file that leads on to `address`, for a browser's command line.

    Every user of a machine can read the arguments of its processes.
    """
    path = folder.absolute() / ".blobsmith-open.html"
    page = f'<meta http-equiv="refresh" content="0;url={html.escape(address)}">'
    write_privately(path, f"<!doctype html><title>Blobsmith</title>{page}".encode())
    try:
        yield path.as_uri()
    finally:
        path.unlink(missing_ok=True)


class TokenRequired:
    """For all under /api. The page itself holds nothing of the user's, so a reload needs none."""

    def __init__(self, app: ASGIApp, token: str) -> None:
        self.app, self._token = app, token.encode()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        answer = self.app
        if scope.get("path", "").startswith("/api") and not self._is_given(Headers(scope=scope)):
            answer = JSONResponse({"detail": _REFUSAL}, 401, {"WWW-Authenticate": "Bearer"})
        await answer(scope, receive, send)

    def _is_given(self, headers: Headers) -> bool:
        scheme, _, token = headers.get("authorization", "").partition(" ")
        return scheme.lower() == "bearer" and secrets.compare_digest(token.encode(), self._token)
