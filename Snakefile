"""`snakemake --cores all` runs what params.yaml describes. Add `reproduce` for the two studies.

A job runs when its parameters, code, inputs or outputs differ from its record. No rule has to ask
for that: see "Lineage" in docs/architecture.md.
"""

from etd.pipeline.tracking import run_script, track_by_records
from etd.pipeline.workspace import own_rule_files


# An earlier result stays in place until a new one replaces it.
outputflags:
    update


include: "workflow/rules/common.smk"
include: "workflow/rules/ingest.smk"
include: "workflow/rules/prepare.smk"
include: "workflow/rules/compare.smk"
include: "workflow/rules/inspect.smk"
include: "workflow/rules/studies.smk"


rule all:
    """Every experiment and inspection, and each of your own rules that has no wildcard."""
    default_target: True
    input:
        expand(rules.write_report.output, root=""),
        expand(rules.draw_figures.output, root="", experiment=EXPERIMENTS[""] if PARAMS.models else []),
        expand(
            rules.rank_meters.output + rules.plan_visits.output + rules.judge_outcomes.output,
            inspection=PARAMS.inspections,
        ),
        outputs_of_own_rules,


rule reproduce:
    """The experiments of the two published studies."""
    input:
        expand(rules.write_report.output, root=STUDIES),
        rules.tabulate_studies.output,


ETD_RULES = list(workflow.rules)
track_by_records(workflow)


# Your own rules start from Snakemake's usual flags.
workflow.modifier.default_output_flags.clear()

for path in own_rule_files():

    include: path
