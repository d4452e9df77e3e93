"""Safe writing. A write finishes or leaves the earlier file whole, a command replaces only what it
wrote itself, and what it writes about households stays out of git.
"""

import csv
import hashlib
import json
import os
import re
import shutil
import subprocess
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from etd.errors import EtdError

PARTIAL_SUFFIX = ".partial"
HEAD_BYTES = 4096
"""How much of a file is read to tell its kind."""


@contextmanager
def writing_to(place: Path | str) -> Iterator[None]:
    """Name the file or folder in the error of a failed write, which the system leaves unnamed."""
    try:
        yield
    except OSError as error:
        if error.filename and not str(error.filename).endswith(PARTIAL_SUFFIX):
            raise
        cause = os.strerror(error.errno) if error.errno else error
        raise OSError(error.errno, f"Could not be written. {cause}.", str(place)) from error


@contextmanager
def atomic_path(target: Path) -> Iterator[Path]:
    """Yield a hidden scratch path that replaces `target` when the block succeeds."""
    target.parent.mkdir(parents=True, exist_ok=True)
    scratch = target.with_name(f".{target.name}.{os.getpid()}{PARTIAL_SUFFIX}")
    try:
        with writing_to(target):
            yield scratch
            with scratch.open("rb+") as written:
                os.fsync(written.fileno())
            scratch.replace(target)
    finally:
        scratch.unlink(missing_ok=True)


def write_bytes(target: Path, content: bytes) -> None:
    with atomic_path(target) as scratch:
        scratch.write_bytes(content)


def write_text(target: Path, text: str) -> None:
    with atomic_path(target) as scratch:
        scratch.write_text(text, encoding="utf-8")


def write_json(target: Path, content: Any) -> None:
    write_text(target, json.dumps(content, indent=2, allow_nan=False) + "\n")


def sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


class FileKind(NamedTuple):
    """A kind of file that a command writes, and may therefore replace."""

    name: str
    """How a message calls it, such as "a model"."""
    matches: Callable[[Path], bool]
    """Whether an existing file is of this kind, with nothing typed in."""


def _head(path: Path) -> str:
    with path.open("rb") as file:
        return file.read(HEAD_BYTES).decode("utf-8-sig", errors="replace")


def marked_kind(name: str, mark: str) -> FileKind:
    """Files with the regular expression `mark` near their start, such as a page's title."""
    return FileKind(name, lambda path: bool(re.search(mark, _head(path), re.DOTALL)))


def table_kind(name: str, *layouts: Collection[str]) -> FileKind:
    """CSV files whose header has most of one layout's columns, and none that a user added."""

    def matches(path: Path) -> bool:
        header = set(next(csv.reader(_head(path).splitlines()), []))
        return any(header <= set(known) and 2 * len(header) > len(known) for known in layouts)

    return FileKind(name, matches)


MODEL = marked_kind("a model", r"^PK\x03\x04.{,26}manifest\.json")


def check_output(target: Path, kind: FileKind, inputs: Iterable[Path | None] = ()) -> None:
    """Refuse a path that is an input, lies in an input folder, or holds another kind of file."""
    # A link inside an input folder is read too, wherever it leads.
    places = {target.resolve(), *(parent.resolve() for parent in _parents(target))}
    for source in filter(None, inputs):
        if source.resolve() == target.resolve():
            raise EtdError(f"{target}: is also an input. Give the output another name.")
        if source.resolve() in places:
            raise EtdError(
                f"{target}: lies in the input folder {source}, where it would be read as meter "
                "data. Write it outside that folder."
            )
    if not target.exists():
        return
    if not target.is_file() or (target.stat().st_size and not kind.matches(target)):
        raise EtdError(
            f"{target}: is not {kind.name} as etd wrote it, so etd will not replace it. "
            "Write somewhere else, or move that file away."
        )


def _parents(path: Path) -> list[Path]:
    """The folders above the path, both as it was typed and with links followed."""
    return [*Path(os.path.normpath(path.absolute())).parents, *path.resolve().parents]


def keep_out_of_git(path: Path) -> None:
    """Name the file in the .gitignore beside it, unless git ignores it already.

    This is done outside a repository too, because `git init` may come later.
    """
    command = ["git", "check-ignore", "--", f"./{path.name}"]
    if shutil.which("git") and subprocess.run(command, cwd=path.parent, capture_output=True).stdout:
        return
    rules = path.with_name(".gitignore")
    text = rules.read_bytes() if rules.exists() else b""
    rule = b"/" + re.sub(rb"([\\*?\[ ])", rb"\\\1", os.fsencode(path.name))
    if not {rule, b"*"} & set(text.splitlines()):
        with rules.open("ab") as file:
            file.write((b"\n" if text and not text.endswith(b"\n") else b"") + rule + b"\n")


@contextmanager
def output_file(target: Path, kind: FileKind, inputs: Iterable[Path | None] = ()) -> Iterator[None]:
    """Guard a command's work: check its output before it, and keep that out of git after it."""
    check_output(target, kind, inputs)
    yield
    keep_out_of_git(target)


@contextmanager
def output_folder(
    folder: Path, kinds: Mapping[str, FileKind], inputs: Collection[Path | None] = ()
) -> Iterator[None]:
    """`output_file` for the files that a command may write in a folder, given by name.

    A new folder is kept out of git whole, with the filled lists that users will save in it.
    """
    for name, kind in kinds.items():
        check_output(folder / name, kind, inputs)
    is_new = not folder.exists() or not (any(folder.iterdir()) or folder.samefile(Path.cwd()))
    try:
        yield
    finally:
        written = [folder / name for name in kinds if (folder / name).exists()]
        if is_new and written:
            write_text(folder / ".gitignore", "*\n")
        else:
            for path in written:
                keep_out_of_git(path)
