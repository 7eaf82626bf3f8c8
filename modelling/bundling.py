"""Staging a folder with only what serving needs, for Posit Connect or any ASGI host."""

import hashlib
import json
import platform
import re
import shutil
from collections.abc import Iterable, Iterator, Sequence
from importlib.metadata import distribution
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from .errors import EffectLensError
from .explorer.shelf import shelve
from .files import filling, packaged
from .outputs import check_unprotected

_NOT_FOR_SERVING = ("fitting", "examples")
_SOURCES = (".py", ".css", ".js", ".svg", ".html")
_MAIN, _REQUIREMENTS, _MANIFEST = "app.py", "requirements.txt", "manifest.json"
_WRITTEN = _MAIN, _REQUIREMENTS, _MANIFEST, "Dockerfile"
_DOCKERFILE = """FROM python:{}.{}-slim
WORKDIR /app
COPY requirements.txt .
RUN pip install --no-cache-dir -r requirements.txt
COPY . .
USER nobody
CMD ["uvicorn", "app:app", "--host", "0.0.0.0", "--port", "8000"]
"""
_LEFT_BY_TOOLS = {"__pycache__", "rsconnect-python", ".DS_Store"}
"""What running or deploying a bundle leaves in its folder."""
_APP = """from pathlib import Path

from effectlens.explorer.app import create_app

fits = {fits}
app = create_app([Path(__file__).parent / "fits" / name for name in fits], uploads=False)
"""


def stage(fits: Sequence[str | Path], out: Path, force: bool = False) -> None:
    """Fill a new or empty folder, or replace an earlier bundle.

    With `force`, any folder will do: files of the same names are replaced, and the rest are kept.
    """
    shelf = shelve(fits)
    # A damaged fit is refused here too, and not on the server.
    if untrusted := [
        f"  {x.path}: {problem}" for x in shelf.values() for problem in x.fit.problems
    ]:
        advice = "A fit that is not to be trusted cannot be bundled. Fit it again with --careful."
        raise EffectLensError("\n".join([advice, *untrusted]))
    names = [re.sub(r"[^\w-]", "_", name) + ".nc" for name in shelf]
    if len(set(names)) < len(names):
        raise EffectLensError("Two fit files have nearly the same name. Rename one.")
    copies = dict(_package_files())
    copies |= {
        Path("fits", name): each.path for name, each in zip(names, shelf.values(), strict=True)
    }
    staged = {out / name for name in copies} | {out / name for name in _WRITTEN}
    with filling(out) as folder:
        _guard(out, folder, staged, list(copies.values()), force)
        for target, source in copies.items():
            (folder / target).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(source, folder / target)
        (folder / _MAIN).write_text(_APP.format(fits=json.dumps(names)))
        (folder / _REQUIREMENTS).write_text("".join(sorted(pinned_requirements())))
        (folder / "Dockerfile").write_text(_DOCKERFILE.format(*platform.python_version_tuple()))
        (folder / _MANIFEST).write_text(json.dumps(_manifest(folder), indent=2))
        stale = _guard(out, folder, staged, list(copies.values()), force) - staged
        for path in stale:
            path.unlink()


def _guard(
    out: Path, temporary: Path, staged: Iterable[Path], inputs: Sequence[Path], force: bool
) -> set[Path]:
    """Refuse to lose anything in `out`; give the files of the earlier bundle there, if any."""
    earlier = _earlier_bundle(out)
    check_unprotected(earlier.union(staged), inputs)
    harmless = _LEFT_BY_TOOLS | {temporary.name}
    others = (
        path
        for path in out.rglob("*")
        if (path.is_symlink() or not path.is_dir())
        and path not in earlier
        and harmless.isdisjoint(path.relative_to(out).parts)
    )
    if not force and (other := next(others, None)):
        raise EffectLensError(
            f"{out} is not empty, and {other} is not as an earlier bundle left it. Choose another "
            "folder, or pass --force to replace the files that share a name with the bundle's."
        )
    return earlier


def _earlier_bundle(folder: Path) -> set[Path]:
    """The files that a bundle's manifest lists and that are unchanged since, with the manifest."""
    try:
        listed = json.loads((folder / _MANIFEST).read_bytes())["files"]
        checksums = {folder / name: about["checksum"] for name, about in listed.items()}
    except OSError, ValueError, KeyError, TypeError, AttributeError:
        return set()
    if folder / "effectlens" / Path(__file__).name not in checksums:
        return set()
    present = (path for path in folder.rglob("*") if path in checksums and path.is_file())
    return {folder / _MANIFEST, *(path for path in present if _checksum(path) == checksums[path])}


def _checksum(path: Path) -> str:
    return hashlib.md5(path.read_bytes(), usedforsecurity=False).hexdigest()


def _package_files() -> Iterator[tuple[Path, Path]]:
    """The package travels as source, so that the server needs no index that holds it."""
    roots = {"": Path(__file__).parent, "www": packaged("effectlens.www", "app.js").parent}
    sources = {
        Path(name, source.relative_to(root)): source
        for name, root in roots.items()
        for source in root.rglob("*")
    }
    for place, source in sorted(sources.items()):
        is_hidden = any(part.startswith(".") for part in place.parts)
        if place.suffix in _SOURCES and place.parts[0] not in _NOT_FOR_SERVING and not is_hidden:
            yield "effectlens" / place, source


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
            path.relative_to(folder).as_posix(): {"checksum": _checksum(path)} for path in staged
        },
    }
