"""Which code a job runs: its script, all that this imports, and the libraries' versions.

Imports are read from the source, so nothing is imported here. A Python file is hashed by its
syntax tree, which leaves out comments, docstrings and layout.
"""

import ast
import json
import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from importlib.metadata import PackageNotFoundError, packages_distributions, version
from importlib.util import find_spec
from pathlib import Path

from etd.files import sha256
from etd.pipeline.hashes import STATE, text_hash, write_memo
from etd.pipeline.workspace import PACKAGE, TEMPLATE

Source = Path | str
"""A source file, or the import name of an installed library."""
DISTRIBUTION_OF = {"sklearn": "scikit-learn", "imblearn": "imbalanced-learn"}
"""These spare most runs a slow search through every installed package."""


class _WithoutDocstrings(ast.NodeTransformer):
    def visit_Expr(self, node: ast.Expr) -> ast.Expr | None:
        return None if isinstance(node.value, ast.Constant) else node


@cache
def _parse(path: Path) -> tuple[str, list[str]]:
    """A file's hash and its imports. `from a import b` gives `a.b`, and `import a` gives `a.*`."""
    memo = STATE / "code" / sha256(path)
    if memo.exists():
        return json.loads(memo.read_bytes())
    try:
        tree = ast.parse(path.read_bytes())
    except SyntaxError:  # The job that imports the file will report this.
        return memo.name, []
    names = []
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            names += [f"{alias.name}.*" for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            package = "." * node.level + (f"{node.module}." if node.module else "")
            names += [package + alias.name for alias in node.names]
    parsed = text_hash(ast.dump(_WithoutDocstrings().visit(tree))), names
    write_memo(memo, json.dumps(parsed))
    return parsed


def _files_along(folder: Path, parts: list[str]) -> Iterator[Path]:
    """The files that Python runs to import a dotted name from a folder."""
    for part in parts:
        # etd's own top-level names are imported when first used, so they could be any module.
        is_lazy = folder == PACKAGE and not any(folder.glob(f"{part}*"))
        if part == "*" or is_lazy:
            yield from folder.rglob("*.py")
            return
        folder = folder / part
        yield from filter(Path.is_file, [folder / "__init__.py", folder.with_suffix(".py")])
        if not folder.is_dir():
            return


@cache
def find_import(name: str, beside: Path = Path()) -> frozenset[Source]:
    """What an import path stands for, when a file in the folder `beside` names it."""
    parts = name.lstrip(".").split(".")
    if level := len(name) - len(name.lstrip(".")):
        return frozenset(_files_along([beside, *beside.parents][level - 1], parts))
    if parts[0] in sys.stdlib_module_names or parts[0] == "__main__":
        return frozenset()
    spec = find_spec(parts[0])
    if spec is None:
        return frozenset(_files_along(beside, parts))
    folder = Path(
        next(iter(spec.submodule_search_locations or [spec.origin or ""]))
    ).parent.resolve()
    if parts[0] != "etd" and folder.name in ("site-packages", "dist-packages"):
        return frozenset([parts[0]])
    return frozenset(_files_along(folder, parts))


@cache
def _library_version(name: str) -> str:
    with suppress(PackageNotFoundError):
        return version(DISTRIBUTION_OF.get(name, name))
    return " ".join(map(version, sorted(packages_distributions().get(name, []))))


@cache
def _identify(source: Source) -> tuple[str, str, set[Source]]:
    """A name that is the same on every machine, a hash or version, and what the source uses."""
    if isinstance(source, str):
        return source, _library_version(source), set()
    path = source.resolve()
    bases = filter(path.is_relative_to, [TEMPLATE, Path.cwd(), *map(Path, sys.path)])
    name = path.relative_to(next(bases, path.parent)).as_posix()
    name = f"etd/{path.relative_to(PACKAGE)}" if path.is_relative_to(PACKAGE) else name
    if path.suffix != ".py":
        return name, sha256(path), set()
    digest, imports = _parse(path)
    uses = {used for module in imports for used in find_import(module, path.parent)}
    return name, digest, uses | set(filter(Path.is_file, path.parent.glob("templates/**/*")))


@cache
def code_hashes(sources: frozenset[Source]) -> dict[str, str]:
    """The hash or version of each of these sources, and of all that they import, by name."""
    seen: set[Source] = set()
    waiting = set(sources)
    while waiting:
        seen.add(source := waiting.pop())
        waiting |= _identify(source)[2] - seen
    return dict(sorted(_identify(source)[:2] for source in seen))
