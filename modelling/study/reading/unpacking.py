"""A file's bytes, decompressed. The limit on size holds for what comes out."""

import bz2
import gzip
import lzma
import re
from collections.abc import Callable
from io import BytesIO
from pathlib import Path, PurePath
from typing import Any
from zipfile import ZipFile

from ...errors import EffectLensError
from ..limits import MAX_FILE_BYTES

type Content = Path | BytesIO
"""A file on disk, or what was unpacked from one."""

PACKED = (".gz", ".bz2", ".xz", ".zip")

_OPENERS: dict[bytes, Callable[[BytesIO], Any]] = {
    rb"\x1f\x8b": gzip.open,
    rb"BZh[1-9]1AY&SY": bz2.open,
    rb"\xfd7zXZ\x00": lzma.open,
}
"""By a pattern for the first bytes, since R compresses its files without saying so in the name."""
_MAX_LAYERS = 3
_CHUNK_BYTES = 2**22


def check_bytes(source: str, size: int) -> None:
    if size > MAX_FILE_BYTES:
        raise EffectLensError(
            f"{source} is over the limit of {MAX_FILE_BYTES // 2**20:,} MB of uncompressed data. "
            "Keep only the columns needed."
        )


def unpack(path: Path) -> tuple[Content, str]:
    """The data in a file such as trial.csv.gz or trial.zip, and the ending that tells its format."""
    suffix = path.suffix.lower()
    if suffix not in PACKED:
        return path, suffix
    if suffix != ".zip":
        return BytesIO(plain_bytes(path, path.name)), PurePath(path.stem).suffix.lower()
    with ZipFile(path) as archive:
        members = [
            member
            for member in archive.infolist()
            if not member.is_dir() and not PurePath(member.filename).name.startswith(".")
        ]
        if len(members) != 1:
            raise EffectLensError(
                f"{path.name} holds {len(members)} files. Unzip the one you mean."
            )
        content = _read_within_limit(archive.open(members[0]), path.name)
        return BytesIO(content), PurePath(members[0].filename).suffix.lower()


def plain_bytes(content: Content, source: str) -> bytes:
    """All of the content, with any gzip, bzip2 or xz compression undone."""
    data = _read_within_limit(content.open("rb") if isinstance(content, Path) else content, source)
    for _ in range(_MAX_LAYERS):
        opener = next((each for start, each in _OPENERS.items() if re.match(start, data)), None)
        if opener is None:
            return data
        data = _read_within_limit(opener(BytesIO(data)), source)
    raise EffectLensError(f"{source} is compressed several times over. Unpack it first.")


def _read_within_limit(file: Any, source: str) -> bytes:
    gathered = BytesIO()
    with file:
        while chunk := file.read(_CHUNK_BYTES):
            check_bytes(source, gathered.tell() + len(chunk))
            gathered.write(chunk)
    return gathered.getvalue()
