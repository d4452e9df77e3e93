"""Which of a folder's files may hold data. Planning a run asks too, so this imports no library."""

from pathlib import Path, PurePath

NOTES = ("readme", "license", "licence")


def is_skipped(relative: PurePath) -> bool:
    """Hidden files, what Excel and macOS leave behind, and notes."""
    is_hidden = any(part.startswith((".", "~$", "__MACOSX")) for part in relative.parts)
    return is_hidden or relative.stem.lower() in NOTES


def walk(folder: Path) -> tuple[list[Path], list[Path]]:
    """The visible files at any depth, and what was skipped. This follows links to folders."""
    visible, skipped = [], []
    for path in sorted(folder.iterdir()):
        if is_skipped(PurePath(path.name)):
            skipped.append(path)
        elif path.is_dir():
            deeper, skipped_deeper = walk(path)
            visible += deeper
            skipped += skipped_deeper
        else:
            visible.append(path)
    return visible, skipped


def visible_files(folder: Path) -> list[Path]:
    return walk(folder)[0]
