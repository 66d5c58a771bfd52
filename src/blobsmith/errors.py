"""The one exception that users are meant to see, and what other libraries' exceptions mean."""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec

OUT_OF_MEMORY = "out of memory; close other programs, or edit a smaller copy"
# Few libraries have a type for it.
_WORDS_FOR_NO_MEMORY = (
    "memoryerror",  # In another process's traceback.
    "out of memory",  # CUDA, LLVM and image codecs
    "can't allocate memory",  # PyTorch
    "cannot allocate memory",  # ENOMEM
    "not enough memory",  # Windows
    "insufficient memory",  # OpenCV and libjpeg
    "failed to allocate",  # ONNX Runtime's arena
    "bad_alloc",  # C++
    "bad allocation",  # Microsoft's C++
    "failed to map segment",  # Loading a shared library
    "can't start new thread",  # Python has no room for its stack.
    "pthread_create failed",  # Nor has ONNX Runtime.
)


class BlobsmithError(ValueError):
    """A request that can't be carried out. The message is one line: the cause, then the remedy."""


def require_extra(extra: str, module: str, feature: str) -> None:
    if find_spec(module) is None:
        raise BlobsmithError(f"{feature} needs an extra: {how_to_install(extra)}")


def how_to_install(extra: str) -> str:
    return f'install Blobsmith with [{extra}], as in pip install ".[{extra}]"'


def first_line(error: BaseException) -> str:
    """A library's account of a failure, cut down to fit inside one of our messages."""
    text = getattr(error, "strerror", None) or str(error).strip() or type(error).__name__
    return text.splitlines()[0].rstrip(".")


def is_out_of_memory(error: BaseException) -> bool:
    """Whichever library says so."""
    text = f"{type(error).__name__} {getattr(error, 'strerror', None) or error}".lower()
    return isinstance(error, MemoryError) or any(words in text for words in _WORDS_FOR_NO_MEMORY)


@contextmanager
def blaming(what: str) -> Iterator[None]:
    """For libraries whose exceptions share no base. A lack of memory is no fault of a file."""
    try:
        with memory_errors():
            yield
    except MemoryError:
        raise
    except Exception as error:
        raise BlobsmithError(f"{what}: {first_line(error)}") from error


@contextmanager
def memory_errors() -> Iterator[None]:
    """A library's lack of memory becomes Python's, which no fallback takes for something else."""
    try:
        yield
    except (BlobsmithError, MemoryError):
        raise
    except Exception as error:
        if is_out_of_memory(error):
            raise MemoryError(first_line(error)) from error
        raise
