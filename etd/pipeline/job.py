"""One run of a rule: all that its step may read, write and depend on."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any


@dataclass(frozen=True, eq=False)
class Job:
    rule: str
    wildcards: dict[str, str]
    params: dict[str, Any]
    inputs: dict[str, list[Path]]
    outputs: dict[str, Path]
    record: Path
    is_synthetic: bool
    skip_reason: str | None = None
    """Why there is nothing to compute. DVC needs the outputs anyway, so they say this."""
    modules: tuple[str, ...] = ()
    """Code that the step imports by name."""
    upstream: list["Job"] = field(default_factory=list, repr=False)

    def __str__(self) -> str:
        return " ".join(filter(None, [self.rule, *self.wildcards.values()]))

    def ancestors(self) -> set["Job"]:
        found: set[Job] = set()
        newest = set(self.upstream)
        while newest:
            found |= newest
            newest = {earlier for job in newest for earlier in job.upstream} - found
        return found

    def input(self, name: str) -> Path:
        (path,) = self.inputs[name]
        return path

    def optional_input(self, name: str) -> Path | None:
        return self.input(name) if self.inputs[name] else None

    @property
    def origin(self) -> dict[str, Any]:
        """What every output says of its origin."""
        origin = {"data": "synthetic" if self.is_synthetic else "real"}
        return origin | {key: self.params[key] for key in ("protocol",) if key in self.params}
