"""Which of a folder's files may hold data. Planning a run asks too, so this imports no library."""

from pathlib import Path, PurePath

NOTES = ("readme", "license", "licence")


def is_skipped(relative: PurePath) -> bool:
    """Hidden files, what Excel and macOS leave behind, and notes."""
    is_hidden = any(part.startswith((".", "~$", "__MACOSX")) for part in relative.parts)
    return is_hidden or relative.stem.lower() in NOTES


def visible_files(folder: Path) -> list[Path]:
    """At any depth. Unlike `rglob`, this follows links to folders."""
    found = []
    for path in sorted(folder.iterdir()):
        if not is_skipped(PurePath(path.name)):
            found += visible_files(path) if path.is_dir() else [path]
    return found
