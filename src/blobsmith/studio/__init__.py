"""The web editor: an HTTP API over scenes, and the page that uses it."""

from blobsmith.errors import require_extra


def require_libraries() -> None:
    for module in ("fastapi", "uvicorn"):
        require_extra("studio", module, "the studio")
