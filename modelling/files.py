"""Writing files so that a failure leaves what was there, and where caches live."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from platformdirs import user_cache_path

from .errors import EffectLensError


@contextmanager
def _partial_file(path: Path) -> Iterator[Path]:
    partial = path.with_name(f".{path.name}.{secrets.token_hex(4)}.partial")
    try:
        try:
            yield partial
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise EffectLensError(
            f"Cannot write {path}: {error.strerror or error}. Nothing there was changed. "
            "Free some space or choose another place, then try again."
        ) from error


def check_writable(path: Path) -> None:
    """Fail now, not after the work, if `path` cannot be written."""
    if path.is_dir():
        raise EffectLensError(f"Cannot write {path}: it is a folder. Name a file.")
    with _partial_file(path) as partial:
        partial.touch()


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """A file under a temporary name beside `path`, renamed once it is whole."""
    with _partial_file(path) as partial:
        with partial.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)


def write_atomically(path: Path, content: bytes) -> None:
    with replacing(path) as file:
        file.write(content)


def cache_folder() -> Path:
    """Where downloads and the finished parts of interrupted jobs are kept."""
    return Path(os.environ.get("EFFECTLENS_CACHE") or user_cache_path("effectlens"))
