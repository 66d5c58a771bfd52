"""The one exception that users are meant to see."""

from importlib.util import find_spec


class BlobsmithError(ValueError):
    """A request that can't be carried out. The message is one line: the cause, then the remedy."""


def require_extra(extra: str, module: str, feature: str) -> None:
    if find_spec(module) is None:
        raise BlobsmithError(f'{feature} needs an extra: in the clone, pip install ".[{extra}]"')


def first_line(error: BaseException) -> str:
    """A library's account of a failure, cut down to fit inside one of our messages."""
    text = getattr(error, "strerror", None) or str(error).strip() or type(error).__name__
    return text.splitlines()[0].rstrip(".")
