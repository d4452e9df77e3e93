"""Content hashes of files."""

import hashlib
import json
import threading
from pathlib import Path

from etd.files import sha256, write_text

STATE = Path(".etd")
"""This machine's caches and locks."""
MIN_CACHED_BYTES = 1 << 20
_memo_lock = threading.Lock()


def write_memo(memo: Path, text: str) -> None:
    """Snakemake's jobs are threads of one process, and two of them may hash the same file."""
    with _memo_lock:
        write_text(memo, text)


def text_hash(content: object) -> str:
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()


def file_hash(path: Path) -> str | None:
    """The SHA-256 of a file or a folder, or None if it is missing.

    A large file is read again only when its status has changed. That includes its change time,
    which no program can set back.
    """
    if path.is_dir():
        return text_hash({part.name: file_hash(part) for part in path.glob("[!.]*")})
    if not path.is_file():
        return None
    stat = path.stat()
    if stat.st_size < MIN_CACHED_BYTES:
        return sha256(path)
    stamp = f"{stat.st_size} {stat.st_ino} {stat.st_mtime_ns} {stat.st_ctime_ns} "
    memo = STATE / "hashes" / text_hash(str(path))
    if memo.exists() and (known := memo.read_text()).startswith(stamp):
        return known.removeprefix(stamp)
    digest = sha256(path)
    write_memo(memo, stamp + digest)
    return digest
