"""dvc.yaml, which is made from the rules and has a stage for each.

DVC cannot tell which parameters and code a rule uses. The first stage therefore writes a
fingerprint of them for each rule, and the rule's stage depends on that file.
"""

import re
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path
from typing import Any

from snakemake.io import strip_wildcard_constraints

from etd.errors import EtdError
from etd.pipeline.workspace import FIRST_STAGE, OUTCOMES

TARGET_OF_ROOT = {"": "all", "reproduce/": "reproduce"}
"""The wildcard `root` is the folder of a set of experiments: the user's, or the two studies'."""
RAW_LINK = Path("data/watched_raw")
"""A link to data/raw. If a stage depended on that folder itself, DVC would stop at the pointer of
any file that the user has removed."""
WATCHED = ["Snakefile", "requirements.txt", "etd", "workflow", str(RAW_LINK), str(OUTCOMES)]
PLOT_AXES = {
    "roc": {"x": "false_alarm_rate", "y": "detection_rate"},
    "pr": {"x": "recall", "y": "precision"},
}
EACH_INSPECTION = "${key}"


def record_pattern(rule: Any) -> str:
    """The path of a rule's records, with the rule's wildcards."""
    first = strip_wildcard_constraints(rule.output[0])
    root = next(root for root in ("{root}", "reproduce/", "") if first.startswith(root))
    wildcards = dict.fromkeys(re.findall(r"{\w+}", first.removeprefix(root)))
    return "/".join([f"{root}lineage/records", rule.name, *wildcards]) + ".json"


def _output_patterns(rule: Any) -> list[str]:
    return list(map(strip_wildcard_constraints, rule.output))


@dataclass(frozen=True)
class Stage:
    """A Snakemake rule, as DVC sees it within one root."""

    rule: Any
    root: str

    @property
    def fingerprint(self) -> str:
        return f"{self.root}lineage/fingerprints/{self.rule.name}"

    @property
    def is_looped(self) -> bool:
        """Inspections share their folders with users' files, so DVC tracks each file by name."""
        return "inspection" in self.rule.wildcard_names

    def path(self, pattern: str) -> str:
        """The file or, if its path still has a wildcard, the folder above that wildcard."""
        parts = pattern.replace("{root}", self.root).split("/")
        known = takewhile(lambda part: "{" not in part.replace("{inspection}", ""), parts)
        return "/".join(known).replace("{inspection}", EACH_INSPECTION)

    @property
    def outputs(self) -> list[str]:
        patterns = [*_output_patterns(self.rule), record_pattern(self.rule)]
        return list(dict.fromkeys(map(self.path, patterns)))

    @property
    def folders(self) -> list[str]:
        """The outputs that DVC expects even when the rule has no job."""
        return self.outputs if self.rule.wildcard_names - {"root"} and not self.is_looped else []

    def inputs(self, dag: Any) -> list[str]:
        """The other rules' outputs that this rule names, or that its jobs turn out to read."""
        made = {pattern for rule in dag.workflow.rules for pattern in _output_patterns(rule)}
        named = {getattr(file, "pattern", file) for file in self.rule.input}
        paths = set(map(self.path, named & made))
        for job in (job for job in dag.jobs if job.rule is self.rule):
            for producer, files in dag.dependencies[job].items():
                inspection = (
                    EACH_INSPECTION if self.is_looped else producer.wildcards.get("inspection", "")
                )
                paths |= {
                    self.path(pattern).replace(EACH_INSPECTION, inspection)
                    for file, pattern in zip(
                        producer.output, _output_patterns(producer.rule), strict=True
                    )
                    if file in files
                }
        return sorted(paths)


def stages_of(rules: list[Any], root: str) -> list[Stage]:
    return [
        Stage(rule, root)
        for rule in rules
        if rule.output and record_pattern(rule).startswith(("{root}", f"{root}lineage/"))
    ]


def _command(name: str, root: str) -> dict[str, Any]:
    command = f"sh workflow/python.sh -m etd.pipeline.stage_command {TARGET_OF_ROOT[root]} {name}"
    return {"cmd": command} | ({"wdir": ".."} if root else {})


def _definition(stage: Stage, inputs: list[str]) -> dict[str, Any]:
    definition = _command(stage.rule.name, stage.root)
    definition["deps"] = [stage.fingerprint, *inputs]
    name_of = {
        stage.path(strip_wildcard_constraints(pattern)): name
        for name, pattern in stage.rule.output.items()
        if isinstance(pattern, str)
    }
    for path in stage.outputs:
        name = name_of.get(path, "")
        section = "metrics" if name == "metrics" else "plots" if name in PLOT_AXES else "outs"
        # Without `persist`, DVC would delete the outputs of the jobs that need not run again.
        flags: dict[str, Any] = {"persist": True}
        if section != "outs":
            flags |= {"cache": False} | PLOT_AXES.get(name, {})
        definition.setdefault(section, []).append({path: flags})
    return {"foreach": "${inspections}", "do": definition} if stage.is_looped else definition


def dvc_project(stages: list[Stage], dag: Any, can_watch: bool) -> dict[str, Any]:
    """The content of dvc.yaml. Unless DVC can watch all code and data, one stage always runs."""
    owners = [(path, stage.rule.name) for stage in stages for path in stage.outputs]
    for folder, owner in owners:
        if any(Path(path).is_relative_to(folder) and other != owner for path, other in owners):
            raise EtdError(
                f"The rule {owner} shares {Path(folder)}/ with another rule. DVC tracks the whole "
                "folder above a wildcard, so give such outputs a folder of their own."
            )
    inputs = {stage: stage.inputs(dag) for stage in stages}
    # Every other stage follows one of these, and therefore follows the first stage.
    earliest = [stage for stage in stages if dict(owners).keys().isdisjoint(inputs[stage])]
    first = _command(FIRST_STAGE, stages[0].root) | {
        "params": [{"params.yaml": None}],
        "outs": [{stage.fingerprint: {"persist": True, "cache": False}} for stage in earliest],
    }
    first |= {"deps": WATCHED} if can_watch else {"always_changed": True}
    others = {stage.rule.name: _definition(stage, inputs[stage]) for stage in stages}
    return {"stages": {FIRST_STAGE: first} | others}
