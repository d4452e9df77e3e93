"""Content hashes of files and of the code that a job runs."""

import hashlib
import json
import re
import sys
from functools import cache
from importlib.metadata import PackageNotFoundError, version
from importlib.util import find_spec
from pathlib import Path

from etd.files import sha256, write_text

STATE = Path(".etd")
"""This machine's caches and locks."""
INTERPRETER_FILE = STATE / "python"
"""Tells workflow/python.sh which Python has etd, so that no environment need be activated."""
PACKAGE = Path(__file__).parents[1]
MIN_CACHED_BYTES = 1 << 20
DISTRIBUTION_OF = {"sklearn": "scikit-learn", "imblearn": "imbalanced-learn"}
IMPORT = re.compile(r"^\s*(?:from ([\w.]+) import (\([^)]*|.*)|import ([\w.]+))", re.MULTILINE)


def text_hash(content: object) -> str:
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()


def file_hash(path: Path) -> str | None:
    """SHA-256, or None if there is no file. A large file is read again only once it is touched."""
    if not path.is_file():
        return None
    stat = path.stat()
    stamp = f"{stat.st_size} {stat.st_ino} {stat.st_mtime_ns} {stat.st_ctime_ns} "
    memo = STATE / "hashes" / text_hash(str(path))
    is_large = stat.st_size >= MIN_CACHED_BYTES
    if is_large and memo.exists() and (known := memo.read_text()).startswith(stamp):
        return known.removeprefix(stamp)
    digest = sha256(path)
    if is_large:
        write_text(memo, stamp + digest)
    return digest


def _source(module: str) -> Path:
    return PACKAGE.parent / f"{module.replace('.', '/')}.py"


@cache
def _imports(module: str) -> frozenset[str]:
    """What an etd module imports anywhere in its text: etd modules, and other top-level names.

    A plain `import` of one of etd's packages stands for every module in it.
    """
    names = set()
    for package, members, plain in IMPORT.findall(_source(module).read_text(encoding="utf-8")):
        names |= {plain or package, *(f"{package}.{name}" for name in re.findall(r"\w+", members))}
        if plain.startswith("etd."):
            names |= {
                f"{plain}.{path.stem}" for path in _source(plain).with_suffix("").glob("*.py")
            }
    ours = {name for name in names if name.startswith("etd.") and _source(name).is_file()}
    return frozenset(
        ours | {name.split(".")[0] for name in names} - {"etd", *sys.stdlib_module_names}
    )


@cache
def _identify(name: str) -> dict[str, str | None]:
    """An etd module's hash with its templates', a library's version, or a user's files' hashes."""
    if name.startswith("etd."):
        source = _source(name)
        paths = [source]
        if source.parent.name == "report":
            paths += sorted(source.parent.glob(f"templates/{source.stem.split('_')[0]}_*"))
        return {path.relative_to(PACKAGE.parent).as_posix(): file_hash(path) for path in paths}
    spec = find_spec(name)
    if spec is None:
        return {}
    places = [Path(place) for place in spec.submodule_search_locations or [spec.origin or ""]]
    if "site-packages" in places[0].parts:
        try:
            return {name: version(DISTRIBUTION_OF.get(name, name))}
        except PackageNotFoundError:
            pass  # its distribution has another name, so its files speak for it
    paths = [path for place in places for path in [place, *sorted(place.rglob("*.py"))]]
    return {name: text_hash([file_hash(path) for path in paths])}


@cache
def code_hashes(modules: tuple[str, ...]) -> dict[str, str | None]:
    """The identity of these modules and of everything that they import."""
    seen: set[str] = set()
    waiting = {name if name.startswith("etd.") else name.split(".")[0] for name in modules}
    while waiting:
        seen.add(name := waiting.pop())
        if name.startswith("etd."):
            waiting |= _imports(name) - seen
    return {key: digest for name in sorted(seen) for key, digest in _identify(name).items()}
