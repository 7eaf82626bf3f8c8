"""The guard under every writer: what an output may replace, and how each kind is recognised."""

import re
import stat
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from .errors import EffectLensError
from .files import check_writable, replacing

_HEAD_BYTES = 2**20
_WRITE_BITS = stat.S_IWUSR | stat.S_IWGRP | stat.S_IWOTH


@dataclass(frozen=True)
class Kind:
    """A kind of output, told by a file's content and never by its name."""

    name: str
    """Completes "the file is not ..."."""
    recognises: Callable[[Path], bool]


def _begins(pattern: bytes) -> Callable[[Path], bool]:
    def recognises(path: Path) -> bool:
        with path.open("rb") as file:
            return bool(re.match(pattern, file.read(_HEAD_BYTES), re.DOTALL))

    return recognises


FIT = Kind("an EffectLens fit", _begins(rb"\x89HDF\r\n.*?effectlens_format"))
"""Of any format, and even if it is too damaged to open."""

REPORT = Kind(
    "an EffectLens report",
    _begins(rb'\s*<!doctype html>.*?<a href="#study">The study file</a></nav>'),
)

SCORES = Kind(
    "a table of scores from EffectLens",
    _begins(
        rb"row,measure,mean,median,sd,lower,upper(,[^\n]*)?\n1,[a-z]+_control,"
        rb"| *row +measure +mean +median +sd +lower +upper( [^\n]*)?\n *1 +[a-z]+_control "
        rb'|\[\{"row":1,"measure":"[a-z]+_control","mean":'
    ),
)
"""As CSV, as aligned text or as JSON."""

VALIDATION = Kind(
    "a validation from EffectLens",
    _begins(
        rb" *part[, ]+measure[, ]+band[, ]+threshold[, ]+patients[, ]+expected[, ]"
        rb'|\[\{"part":"overall","measure":"level","band":'
        rb'|\s*<!doctype html>[^{]*<meta name="generator" content="effectlens validate">'
    ),
)
"""As CSV, as aligned text, as JSON or as a page."""

TEMPLATE = Kind(
    "an empty template from EffectLens",
    _begins(rb"\xef\xbb\xbfAllowed values:[^\n]*\n[^\n]*\n\Z"),
)
"""One that has been filled in is not."""


@dataclass(frozen=True)
class Output:
    """A file to write. It replaces only an empty file or an earlier output of its kind.

    `force` lets it replace other files too, but never one of `inputs` or a read-only file.
    """

    path: Path
    kind: Kind
    inputs: Sequence[Path] = ()
    force: bool = False

    def check(self) -> None:
        """Refuse now, and not after the work, if the file may not or cannot be written."""
        self._guard()
        check_writable(self.path)

    @contextmanager
    def open(self) -> Iterator[BinaryIO]:
        """Write it whole or not at all. What is there by then is judged afresh."""
        with replacing(self.path, self._guard) as file:
            yield file

    def write(self, content: bytes) -> None:
        with self.open() as file:
            file.write(content)

    def _guard(self) -> None:
        try:
            check_unprotected([self.path], self.inputs)
            is_free = self.force or not self.path.is_file() or not self.path.stat().st_size
            if is_free or self.kind.recognises(self.path):
                return
        except OSError as error:
            raise EffectLensError(f"Cannot write {self.path}: {error.strerror}.") from error
        raise EffectLensError(
            f"{self.path} already exists and is not {self.kind.name}, so it was left as it is. "
            "Choose another name, or pass --force (in Python, force=True) to replace it."
        )


def check_unprotected(paths: Iterable[Path], inputs: Iterable[Path]) -> None:
    """Refuse any file that not even `force` may replace."""
    given = {_identity(path) for path in inputs if path.exists()}
    for path in filter(Path.is_file, paths):
        if _identity(path) in given:
            raise EffectLensError(
                f"{path} is an input, and is never replaced. Choose another name."
            )
        # By the mode, because a rename needs no right to the file, and root has every right.
        if not path.stat().st_mode & _WRITE_BITS:
            raise EffectLensError(
                f"{path} is read-only, and is never replaced. Choose another name."
            )


def _identity(path: Path) -> tuple[int, int]:
    """The same for every name of one file."""
    found = path.stat()
    return found.st_dev, found.st_ino
