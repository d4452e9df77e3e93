"""`snakemake --cores all` runs the experiments in params.yaml; add `reproduce` for the studies.

    make_demo or data/raw -> ingest_file -> join_files
      -> interpolate_gaps -> make_examples -> split_meters -> balance_classes
         -> fit_model -> evaluate_model -> write_report, tabulate_studies
      -> train_detector -> score_shard -> rank_meters, plan_visits, judge_outcomes

Each rule's inputs and outputs are in etd/pipeline/rules.py, which dvc.yaml is also made from.
"""

import sys

from etd.pipeline.rules import REPRODUCE_ROOT, RULES
from etd.pipeline.snakemake_flow import WILDCARDS, Flow

flow = Flow(config, workflow.is_main_process)


wildcard_constraints:
    **WILDCARDS,


rule all:
    input:
        flow.targets(""),


rule reproduce:
    input:
        flow.targets(REPRODUCE_ROOT),


for step in RULES.values():

    rule:
        name:
            step.name
        input:
            unpack(flow.inputs(step)),
        output:
            **flow.outputs(step),
        log:
            flow.log(step),
        params:
            python=sys.executable,
            jobs=flow.arguments,
        threads: flow.jobs.threads(step)
        priority: flow.priority(step)
        resources:
            mem_mb=step.mem_mb,
        shell:
            "PYTHONPATH=.:${{PYTHONPATH:-}} {params.python:q} workflow/scripts/{rule}.py"
            " {params.jobs:q} 2>&1 | tee {log:q}"


onstart:
    flow.start()


onerror:
    flow.finish()


onsuccess:
    flow.finish()
    flow.show_leaderboard()
