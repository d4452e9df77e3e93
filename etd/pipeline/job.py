"""One run of a rule, as the rule's script and its record see it."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any


@dataclass(frozen=True)
class Job:
    """The fields hold the rule's directives of the same names, with the wildcards filled in."""

    rule: str
    wildcards: dict[str, str]
    params: dict[str, Any]
    inputs: dict[str, list[Path]]
    outputs: dict[str, Path]
    code: dict[str, str]
    """A hash for each source file that the job runs, and a version for each library."""
    record: Path

    def __str__(self) -> str:
        return " ".join(filter(None, [self.rule, *self.wildcards.values()]))

    def input(self, name: str) -> Path:
        (path,) = self.inputs[name]
        return path

    def optional_input(self, name: str) -> Path | None:
        return self.input(name) if self.inputs[name] else None

    @property
    def input_paths(self) -> list[Path]:
        return [path for paths in self.inputs.values() for path in paths]

    @property
    def origin(self) -> dict[str, Any]:
        """What each output says of itself: real or synthetic data, and which protocol."""
        return {key: self.params[key] for key in ("data", "protocol") if key in self.params}

    @property
    def is_synthetic(self) -> bool:
        return self.params.get("data") == "synthetic"
