"""Listening, on loopback only."""

import socket
from pathlib import Path

import platformdirs
import uvicorn

from blobsmith.errors import BlobsmithError, first_line
from blobsmith.studio.access import TokenRequired
from blobsmith.studio.app import make_app
from blobsmith.studio.guards import TellingLimits
from blobsmith.studio.library import Library

_GRACE_SECONDS = 1  # After that, open connections are closed, which cancels their jobs.


def default_folder() -> Path:
    return platformdirs.user_data_path("blobsmith") / "studio"


def listen(port: int) -> socket.socket:
    """Port 0 takes any that is free."""
    try:
        return socket.create_server(("127.0.0.1", port))
    except OSError as error:
        cause = first_line(error).partition(" (")[0]
        raise BlobsmithError(f"cannot use port {port}: {cause}; choose one with --port") from error


def make_server(library: Library, token: str) -> uvicorn.Server:
    app = TokenRequired(TellingLimits(make_app(library)), token)
    config = uvicorn.Config(app, log_level="critical", timeout_graceful_shutdown=_GRACE_SECONDS)
    return uvicorn.Server(config)
