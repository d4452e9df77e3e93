"""The rules as DVC stages.

Stages loop over params.yaml through DVC's own templating, so dvc.yaml holds for any list of
datasets, experiments and models. A wildcard that a stage does not loop over, such as the raw
file, is handled inside it, and its paths become their folder.
"""

import io
import json
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML

from etd.pipeline.hashes import file_hash
from etd.pipeline.job import Job
from etd.pipeline.rules import REPRODUCE_ROOT, RULES, Rule

CHECK_STAGE = "check_params"
SECTION_OF = {
    "dataset": "datasets",
    "experiment": "experiments",
    "model": "models",
    "inspection": "inspections",
}
PLOT_AXES = {
    "roc": {"x": "false_alarm_rate", "y": "detection_rate"},
    "pr": {"x": "recall", "y": "precision"},
}
HEADER = "# Generated from etd/pipeline/rules.py at each run. Do not edit.\n"


def stage_rules(root: str) -> list[Rule]:
    if root == REPRODUCE_ROOT:
        return [rule for rule in RULES.values() if "root" in rule.wildcards]
    return [rule for rule in RULES.values() if rule.name != "tabulate_studies"]


def looped(rule: Rule, root: str) -> list[str]:
    """The wildcards with a stage for each value. The studies have one stage for each rule."""
    return [] if root else [name for name in rule.wildcards if name in SECTION_OF]


def recipe_file(rule: Rule, root: str, values: dict[str, str]) -> str:
    """Holds a stage's parameters and code hashes: through it DVC sees what the records see."""
    name = "/".join([rule.name, *(values[wildcard] for wildcard in looped(rule, root))])
    return f"lineage/recipes/{root}{name}.json"


def fill(pattern: str, values: dict[str, str]) -> str:
    """The path or, from the first wildcard without a value, its folder."""
    parts = []
    for part in pattern.split("/"):
        try:
            parts.append(part.format(**values))
        except KeyError:
            break
    return "/".join(parts)


def stage_inputs(rule: Rule, values: dict[str, str]) -> list[str]:
    sources = (source.split(".") for source in rule.inputs.values())
    return [fill(RULES[producer].files[output], values) for producer, output in sources]


def _stage(rule: Rule, root: str) -> dict[str, Any]:
    loop = looped(rule, root)
    values = {"root": root} | {
        name: f"${{item.{name}}}" if len(loop) > 1 else "${key}" for name in loop
    }
    known = values | (
        {"dataset": "${item.dataset}"} if len(loop) == 1 and "dataset" not in loop else {}
    )
    script = f"workflow/scripts/{rule.name}.py"
    arguments = [f"{name}={values[name]}" for name in rule.wildcards if name in values]
    stage: dict[str, Any] = {"wdir": ".."} if root else {}
    stage["cmd"] = " ".join(["sh workflow/python.sh", script, *arguments])
    stage["deps"] = [recipe_file(rule, root, values), *rule.folders, *stage_inputs(rule, known)]
    for name, pattern in rule.files.items():
        # Persistent, so that DVC does not delete what a record may still vouch for.
        flags: dict[str, Any] = {"persist": True}
        section = "metrics" if name == "metrics" else "plots" if name in PLOT_AXES else "outs"
        if section != "outs":
            flags |= {"cache": False} | PLOT_AXES.get(name, {})
        stage.setdefault(section, []).append({fill(pattern, values): flags})
    if len(loop) > 1:
        return {"matrix": {name: f"${{{SECTION_OF[name]}}}" for name in loop}} | stage
    return {"foreach": f"${{{SECTION_OF[loop[0]]}}}", "do": stage} if loop else stage


def dvc_yaml(root: str, always_checks: bool = False) -> str:
    """`always_checks` runs the first stage each time, for what DVC cannot watch."""
    stages = {rule.name: _stage(rule, root) for rule in stage_rules(root)}
    if not root:
        check: dict[str, Any] = {"cmd": f"sh workflow/python.sh workflow/scripts/{CHECK_STAGE}.py"}
        check |= (
            {"always_changed": True} if always_checks else {"deps": ["etd", "requirements.txt"]}
        )
        check |= {
            "params": [{"params.yaml": None}],
            "outs": [{"lineage/recipes": {"persist": True}}],
        }
        stages = {CHECK_STAGE: check} | stages
    yaml, text = YAML(), io.StringIO()
    yaml.width = 200
    yaml.dump({"stages": stages}, text)
    return HEADER + text.getvalue()


def tidy_folders(rule: Rule, values: dict[str, str], jobs: list[Job]) -> None:
    """Make the folders that are a stage's outputs, and clear what the rule no longer writes.

    `jobs` are all of the rule's jobs. Only files that a former job's record names are deleted.
    """
    values = {"root": ""} | values
    if set(rule.wildcards) <= set(values):
        return
    for pattern in rule.files.values():
        Path(fill(pattern, values)).mkdir(parents=True, exist_ok=True)
    records = set(Path(fill(rule.files["record"], values)).rglob("*.json"))
    for record in records - {job.record for job in jobs}:
        for name, digest in json.loads(record.read_bytes())["outputs"].items():
            if digest and file_hash(Path(name)) == digest:
                Path(name).unlink()
        record.unlink()
