"""Writing files so that a failure leaves what was there, and where caches live."""

import errno
import os
import secrets
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib.resources import files
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import BinaryIO

from platformdirs import user_cache_path

from .errors import EffectLensError


def _refusal(path: Path, error: OSError) -> EffectLensError:
    remedy = "Free some space or choose" if error.errno == errno.ENOSPC else "Choose"
    return EffectLensError(
        f"Cannot write {path}: {error.strerror or error}. Nothing there was changed. "
        f"{remedy} another place, then try again."
    )


@contextmanager
def _partial_file(path: Path) -> Iterator[tuple[BinaryIO, Path, Path]]:
    """An open temporary file beside `path`, its name, and the name that `path` leads to."""
    try:
        target = path.resolve()
        if target.exists() and not target.is_file():
            raise EffectLensError(f"Cannot write {path}: it is a folder or a device. Name a file.")
        partial = target.with_name(f".{target.name}.{secrets.token_hex(4)}.partial")
        try:
            with partial.open("xb") as file:
                if target.exists():
                    shutil.copymode(target, partial)
                yield file, partial, target
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise _refusal(path, error) from error


def check_writable(path: Path) -> None:
    """Fail now, not after the work, if `path` cannot be written."""
    with _partial_file(path):
        pass


@contextmanager
def replacing(path: Path, guard: Callable[[], None] = lambda: None) -> Iterator[BinaryIO]:
    """A file under a temporary name beside `path`, renamed once it is whole unless `guard` raises."""
    with _partial_file(path) as (file, partial, target):
        yield file
        file.flush()
        os.fsync(file.fileno())
        file.close()
        guard()
        partial.replace(target)


def write_atomically(path: Path, content: bytes) -> None:
    """For EffectLens's own caches. A file that the user names goes through `outputs.Output`."""
    with replacing(path) as file:
        file.write(content)


@contextmanager
def filling(folder: Path) -> Iterator[Path]:
    """A temporary folder inside `folder`, whose files move up once all are whole."""
    is_new = not folder.exists()
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(".partial", ".", folder) as temporary:
            yield Path(temporary)
            moves = {
                staged: folder / staged.relative_to(temporary)
                for staged in Path(temporary).rglob("*")
                if staged.is_file()
            }
            for target in moves.values():
                target.parent.mkdir(parents=True, exist_ok=True)
            for staged, target in moves.items():
                staged.replace(target)
    except OSError as error:
        raise _refusal(folder, error) from error
    finally:
        if is_new and folder.is_dir() and not any(folder.iterdir()):
            folder.rmdir()


def packaged(package: str, name: str) -> Path:
    """A file that ships inside an installed package."""
    return Path(str(files(package) / name))


def cache_folder() -> Path:
    """Where downloads and the finished parts of interrupted jobs are kept."""
    return Path(os.environ.get("EFFECTLENS_CACHE") or user_cache_path("effectlens"))
