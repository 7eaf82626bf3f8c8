"""Downloading the GUSTO-I data, which may not be redistributed."""

import os
from pathlib import Path
from tempfile import TemporaryDirectory

from ..errors import EffectLensError
from ..files import cache_folder
from ..study.reading.opening import read_table

URL = "https://hbiostat.org/data/repo/gusto.rda"
DEATHS_AND_PATIENTS = {"SK": (1475, 20162), "tPA": (653, 10348), "SK+tPA": (723, 10320)}


def fetch() -> Path:
    """The cached copy, downloaded first if need be.

    The publisher may save the file anew, so its content is checked and not its bytes.
    """
    import pooch

    path = cache_folder() / "gusto.rda"
    if path.exists() and _is_gusto(path):
        return path
    advice = f"Try again, or get {URL} yourself and pass it with --data FILE."
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.unlink(missing_ok=True)
        with TemporaryDirectory(dir=path.parent) as folder:
            download = Path(folder, path.name)
            pooch.HTTPDownloader(timeout=30)(URL, os.fspath(download), None)
            if not _is_gusto(download):
                raise EffectLensError(f"The download is cut short or is not GUSTO-I. {advice}")
            download.replace(path)
    except OSError as error:
        cause = error.strerror or "the connection failed, was cut or was refused"
        raise EffectLensError(f"Cannot download GUSTO-I: {cause}. {advice}") from error
    return path


def _is_gusto(path: Path) -> bool:
    try:
        deaths = read_table(path, expect=("tx", "day30")).frame.groupby("tx")["day30"]
    except EffectLensError, KeyError:
        return False
    return {arm: (died.sum(), len(died)) for arm, died in deaths} == DEATHS_AND_PATIENTS
