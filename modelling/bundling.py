"""Staging a folder with only what serving needs, for Posit Connect or any ASGI host."""

import hashlib
import json
import platform
import re
import shutil
from collections.abc import Iterator, Sequence
from importlib.metadata import distribution
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from .errors import EffectLensError
from .explorer.shelf import shelve
from .files import filling, packaged

_SERVING = (
    "commands",
    "effects",
    "explorer",
    "figures",
    "model",
    "study",
    "views",
    "views/templates",
    "www",
)
_SOURCES = (".py", ".css", ".js", ".svg", ".html")
_APP = """from pathlib import Path

from effectlens.explorer.app import create_app

fits = {fits}
app = create_app([Path(__file__).parent / "fits" / name for name in fits], uploads=False)
"""


def stage(fits: Sequence[str | Path], out: Path) -> None:
    if out.exists() and (not out.is_dir() or any(out.iterdir())):
        raise EffectLensError(f"{out} is not empty. Remove it or choose another folder.")
    shelf = shelve(fits)
    for each in shelf.values():
        _ = each.fit  # A damaged fit is refused here, not on the server.
    names = [re.sub(r"[^\w-]", "_", name) + ".nc" for name in shelf]
    if len(set(names)) < len(names):
        raise EffectLensError("Two fit files have nearly the same name. Rename one.")
    copies = dict(_package_files())
    copies |= {
        Path("fits", name): each.path for name, each in zip(names, shelf.values(), strict=True)
    }
    with filling(out) as folder:
        for target, source in copies.items():
            (folder / target).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(source, folder / target)
        (folder / "app.py").write_text(_APP.format(fits=json.dumps(names)))
        (folder / "requirements.txt").write_text("".join(sorted(pinned_requirements())))
        (folder / "manifest.json").write_text(json.dumps(_manifest(folder), indent=2))


def _package_files() -> Iterator[tuple[Path, Path]]:
    """The package travels as source, so that the server needs no index that holds it."""
    root = Path(__file__).parent
    folders = {name: root / name for name in ("", *_SERVING)}
    folders["www"] = packaged("effectlens.www", "app.js").parent
    for name, folder in folders.items():
        for source in sorted(folder.iterdir()):
            if source.suffix in _SOURCES and not source.name.startswith("."):
                yield Path("effectlens", name, source.name), source


def pinned_requirements() -> set[str]:
    """The base install's dependencies and theirs, at the versions installed here."""
    pins, waiting = set(), [("effectlens", "")]
    seen: set[tuple[str, str]] = set()
    while waiting:
        name, extra = waiting.pop()
        for requirement in map(Requirement, distribution(name).requires or ()):
            if requirement.marker is None or requirement.marker.evaluate({"extra": extra}):
                needed = canonicalize_name(requirement.name)
                pins.add(f"{needed}=={distribution(needed).version}\n")
                fresh = {(str(needed), each) for each in ("", *requirement.extras)} - seen
                seen |= fresh
                waiting += fresh
    return pins


def _manifest(folder: Path) -> dict[str, object]:
    staged = sorted(path for path in folder.rglob("*") if path.is_file())
    major, minor, _ = platform.python_version_tuple()
    return {
        "version": 1,
        "locale": "en_US.UTF-8",
        "metadata": {"appmode": "python-shiny", "entrypoint": "app:app"},
        "python": {
            "version": platform.python_version(),
            "package_manager": {"name": "pip", "version": "", "package_file": "requirements.txt"},
        },
        "environment": {"python": {"requires": f"~={major}.{minor}.0"}},
        "files": {
            path.relative_to(folder).as_posix(): {
                "checksum": hashlib.md5(path.read_bytes(), usedforsecurity=False).hexdigest()
            }
            for path in staged
        },
    }
